#include <fmt/core.h>

#include "passes/passes.h"

namespace xmp::ir {

void checkUpdates(Kernel& kernel) {
  forEachNode(kernel.body, [&](const Expr& update) {
    if (update->kind != Kind::Ref || !update->variable->updated) return;
    const Variable* original = update->variable->original;
    forEachNode(kernel.body, [&](const Expr& other) {
      if (other->kind == Kind::Ref && other->variable != update->variable &&
          other->fields == update->fields &&
          (other->variable == original || other->variable->original == original))
        throw NotAKernel{
            other->where,
            fmt::format("it updates '{}' atomically, but also uses it in another way", original->name)};
    });
  });
}

}  // namespace xmp::ir
