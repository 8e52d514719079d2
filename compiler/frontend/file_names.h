#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/SmallString.h>

namespace xmp {

/// The name by which an object knows a source: that of `__FILE__`, which -ffile-prefix-map may change.
inline std::string recordedFileOf(const clang::ASTContext& context, const clang::PresumedLoc& place) {
  llvm::SmallString<128> name(place.getFilename());
  context.getLangOpts().remapPathPrefix(name);
  return name.str().str();
}

}  // namespace xmp
