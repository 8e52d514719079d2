#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

/// Whether its Polynomial has its very value.
bool isSignedFormula(const Expr& bound) {
  return isStable(bound) && !anyNode(bound, [](const Node& node) {
           return !node.type.isInteger() || !node.type.isSigned() || node.type.bytes() < 4 ||
                  (node.kind == Kind::Cast && node.type.bytes() < node.operands[0]->type.bytes());
         });
}

}  // namespace

void rebaseWindowsIn(Kernel& kernel, Block& body) {
  if (kernel.wraps) return;
  forEachBlock(body, [&](Block& block) {
    for (Stmt& loop : block) {
      if (loop.kind != Stmt::Kind::For || loop.descending || isInvariant(loop.from) ||
          loop.variable == kernel.sharedIndex() || !isSignedFormula(loop.from) || !isSignedFormula(loop.to) ||
          !isSignedFormula(ref(loop.variable)))
        continue;
      const Expr width = (Polynomial(loop.to) - Polynomial(loop.from)).toExpr();
      // A loop that stores along its own index runs in lanes itself.
      const auto storesAlong = [&](const Access& each) {
        return each.written && dependsOn(each.ref, {loop.variable});
      };
      if (!isInvariant(width) || std::ranges::any_of(accessesOf(loop.body), storesAlong)) continue;
      const Type type = loop.variable->type;
      Variable* offset = kernel.add({loop.variable->name + "_offset", type, Role::Index});
      const bool isWidened = loop.from->kind == Kind::Cast && loop.from->operands[0]->type == type;
      const Expr start = isWidened ? loop.from->operands[0] : cast(type, loop.from);
      rewrite(loop.body, substituting({{loop.variable, binary(Op::Add, start, ref(offset))}}));
      loop.variable = offset;
      loop.from = index(0);
      loop.to = width;
    }
  });
}

void rebaseWindows(Kernel& kernel) { rebaseWindowsIn(kernel, kernel.body); }

}  // namespace xmp::ir
