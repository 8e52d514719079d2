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

bool callsLibrary(const Block& vector) {
  bool calls = false;
  forEachNode(vector, [&](const Expr& expr) {
    calls |= expr->type.isLanes() && infoOf(expr->op).lanes == InLanes::Library;
  });
  return calls;
}

/// Few processors multiply 64 bits in lanes. And the next compiler may find narrower lanes for bytes and
/// shorts.
bool hasAwkwardIntegers(const Block& vector) {
  bool multipliesLongs = false;
  bool loadsNarrow = false;
  bool hasReals = false;
  forEachNode(vector, [&](const Expr& expr) {
    if (!expr->type.isLanes()) return;
    hasReals |= expr->type.isReal();
    multipliesLongs |= expr->op == Op::Mul && expr->type.isInteger() && expr->type.bytes() == 8;
    loadsNarrow |= (expr->kind == Kind::Wide || expr->kind == Kind::Ref || expr->op == Op::LoadStrided) &&
                   expr->type.isInteger() && expr->type.bytes() < 4;
  });
  return multipliesLongs || (loadsNarrow && (!hasReals || std::ranges::any_of(vector, [](const Stmt& each) {
                               return hasLoop(only(each)) && hasAwkwardIntegers(each.body);
                             })));
}

}  // namespace

bool isDoubtful(const Block& vector) {
  // Lanes gain much on the library's functions, but that may be little beside an inner loop that has none.
  if (!callsLibrary(vector)) return takesTurns(vector) || hasAwkwardIntegers(vector);
  return std::ranges::any_of(vector, [](const Stmt& each) {
    return each.kind == Stmt::Kind::For
               ? !isLaneLoop(each) && !constantTrips(each) && isDoubtful(each.body)
               : hasLoop(each.body) && callsLibrary(each.body) && isDoubtful(each.body);
  });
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
