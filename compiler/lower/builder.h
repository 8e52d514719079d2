#pragma once

#include "ir/walk.h"
#include "lower/place.h"

namespace xmp {

/// Where lowering has got to: the block that new statements join, and the calls that are being inlined.
struct Builder {
  struct Call {
    const clang::FunctionDecl* function = nullptr;
    int label = 0;
    std::optional<Place> object{};
    std::optional<Place> result{};
  };

  ir::Kernel& kernel;
  ir::Block* out = &kernel.body;
  std::vector<Call> calls{};
  Location current = 0;  ///< Of the user's statement.

  void add(ir::Stmt statement) const { out->push_back(std::move(statement)); }
  /// The statements that `fill` adds.
  ir::Block blockOf(const std::function<void()>& fill);
  /// If the statement at `position` of `out` declares the variable, moves that declaration ahead of it.
  void hoistDeclaration(ir::Variable* variable, size_t position) const;
  /// A copy that later statements do not change.
  ir::Expr keep(const ir::Expr& value) const {
    return refTo({ir::define(kernel, *out, "value", value)->variable}, current);
  }
};

}  // namespace xmp
