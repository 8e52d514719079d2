#pragma once

#include "lower/builder.h"
#include "lower/lower.h"
#include "lower/path.h"
#include "lower/types.h"

namespace xmp {

/// Makes the kernel's arguments, and binds each to what it stands for in the host code.
class Inputs {
 public:
  Inputs(const Placed& placed, Builder& builder, Types& types)
      : placed_(placed), builder_(builder), types_(types) {}

  ir::Expr hostValue(const std::string& name, host::Long value);
  /// The host's pointer to an array, as a number.
  ir::Expr addressOf(const ir::Variable* array, Location where);
  ir::Variable* capture(const clang::VarDecl* variable, Location where);
  Place outerArray(const clang::NamedDecl* named, const Path& path, clang::QualType element,
                   const host::Long& address, const Room& room, Location where);

  LoweredLoop result;
  std::map<const clang::VarDecl*, ir::Variable*> variables;  ///< Indices, and plain ones from outside.

 private:
  std::vector<ir::Dimension> outerDimensions(const clang::VarDecl* variable, Location where);

  const Placed& placed_;
  Builder& builder_;
  Types& types_;
  clang::ASTContext& context_ = placed_.context;
  ir::Kernel& kernel_ = builder_.kernel;
  std::map<const ir::Variable*, ir::Expr> addresses_;
};

}  // namespace xmp
