#include "schedule/cpu/race.h"

#include <algorithm>

#include "ir/build.h"
#include "schedule/cost.h"

namespace xmp::ir {
namespace {

bool takesTurns(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& each) {
    if (each.isRare() || (each.value && each.value->op == Op::Consecutive)) return false;
    return isLaneLoop(each) || each.kind == Stmt::Kind::While || takesTurns(each.body) ||
           takesTurns(each.otherwise);
  });
}

}  // namespace

bool isDoubtful(const Block& vector) {
  bool callsLibrary = false;
  forEachNode(vector, [&](const Expr& expr) {
    callsLibrary |= expr->type.isLanes() && infoOf(expr->op).lanes == InLanes::Library;
  });
  return !callsLibrary && takesTurns(vector);
}

Block racing(Kernel& kernel, Block inLanes, Block plain) {
  const auto member = [&](const char* name, Type type) {
    return ref(kernel.add({std::string("race.") + name, type, Role::Builtin}));
  };
  Block stretch;
  const Rewriter narrowing =
      substituting({{kernel.first, define(kernel, stretch, "from", member("from", kIndex))},
                    {kernel.end, define(kernel, stretch, "to", member("to", kIndex))}});
  stretch.push_back(ifThen(member("isPlain", kTruth), std::move(plain), std::move(inLanes)));
  rewrite(stretch, narrowing);
  return {whileLoop(member("goesOn()", kTruth), std::move(stretch))};
}

}  // namespace xmp::ir
