#include "schedule/cpu/serial_sums.h"

#include <algorithm>
#include <utility>

#include "ir/build.h"

namespace xmp::ir {
namespace {

void unfuse(Kernel& kernel, Stmt& loop) {
  const Variables own = declaredBy(only(loop));
  for (Stmt& each : std::exchange(loop.body, {})) {
    if (each.kind == Stmt::Kind::Assign && each.target->type.isReal() && !each.target->type.isLanes() &&
        each.value->is(Op::Add, Op::Sub) && !dependsOn(each.target, own) &&
        same(each.value->operands[0], each.target) && each.value->operands[1]->op == Op::Mul)
      each.value =
          withOperands(each.value, {each.target, define(kernel, loop.body, "term", each.value->operands[1])});
    loop.body.push_back(std::move(each));
  }
}

}  // namespace

Block withSumsUnfused(Kernel& kernel, Block body) {
  // The sums of short loops overlap with the next one's.
  constexpr long kFewestTerms = 16;
  forEachBlock(body, [&](Block& block) {
    for (Stmt& each : block)
      if (each.kind == Stmt::Kind::For && !each.independent && !hasLoop(each.body) &&
          constantTrips(each).value_or(kFewestTerms) >= kFewestTerms)
        unfuse(kernel, each);
  });
  return body;
}

}  // namespace xmp::ir
