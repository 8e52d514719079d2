#pragma once

#include <functional>
#include <string>
#include <vector>
#include "support/host_view.h"
#include "support/warnings.h"

namespace clang {
class ASTConsumer;
class ASTContext;
class CompilerInstance;
}  // namespace clang

namespace xmp {

class Reporter;
class Respelling;
struct TokenStream;

struct ParseOptions {
  std::string source;
  std::vector<std::string> flags;  ///< For Clang.
  WarningPolicy warnings;
  bool remarks = false;
  HostView host;
  /// A file with nothing of XcalableMP in it is not parsed, unless it is to be checked, or its code is
  /// wanted.
  bool checksPlainFiles = false, readsPlainFiles = false;
};

/// Each tells a code generator of one declaration.
using Declarations = std::vector<std::function<void(clang::ASTConsumer&)>>;

/// A translation unit in which Clang has found no error.
struct Parsed {
  clang::ASTContext& context;
  const TokenStream& stream;
  Respelling& respelling;
  Reporter& reporter;
  clang::CompilerInstance& compiler;
  const Declarations& declarations;
  bool isPlain = false;  ///< The host compiler can take the file as it is, and Clang's messages are dropped.
};

enum class ParseResult {
  Failed,
  Plain,     ///< The host compiler can take the file as it is.
  Consumed,  ///< The last call of `consume` counts.
};

/// Runs Clang, and gives the AST to `consume`. If that asks for a respelling, all starts again from the new
/// text. The last round's diagnostics go to standard error.
ParseResult parse(const ParseOptions& options, const std::function<void(const Parsed&)>& consume);

}  // namespace xmp
