#include "ir/build.h"
#include "passes/passes.h"

namespace xmp::ir {

void addPartials(Kernel& kernel) {
  for (Variable* reduction : kernel.withRole(Role::Reduction)) {
    kernel.add({reduction->name + "_partial", reduction->type, Role::Partial, {{nullptr}}});
    if (reduction->dimensions.empty()) continue;
    rewrite(kernel.body, [&](const Expr& expr) {
      return expr->variable == reduction ? withOperands(expr, {flatIndex(*expr)}) : expr;
    });
    reduction->dimensions = {{elementCount(*reduction)}};
  }
}

}  // namespace xmp::ir
