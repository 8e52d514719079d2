#include "schedule/cpu/pivots.h"

#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/dependences.h"
#include "ir/polynomial.h"

namespace xmp::ir {
namespace {

constexpr size_t kMostTests = 8;
constexpr long kShortestSplit = 16;

/// What keeps a loop's iterations apart.
struct Separation {
  std::optional<Polynomial> pivot;    ///< The index that overwrites what the others read.
  std::vector<Polynomial> distances;  ///< In elements. Each must be 0, or at least the loop's length.
};

bool isSafeFormula(const Expr& expr) {
  return isStable(expr) && !anyNode(expr, [](const Node& node) {
           return node.is(Op::Div, Op::Rem) || (node.kind == Kind::Ref && !node.operands.empty()) ||
                  node.type.scalar == Scalar::U32;
         });
}

std::optional<Separation> separationOf(const Stmt& loop) {
  Separation found;
  const Polynomial own(ref(loop.variable));
  for (const auto& [write, other] : conflictsOf(loop, changedBy(only(loop)))) {
    if (!write->fields.empty() || !isSafeFormula(flatIndex(*write)) || !isSafeFormula(flatIndex(*other)))
      return std::nullopt;
    const Polynomial written(flatIndex(*write));
    const Polynomial used(flatIndex(*other));
    const std::optional<long> stride = used.stride(loop.variable);
    if (written.stride(loop.variable) != 1 || (stride != 0 && stride != 1)) return std::nullopt;
    if (stride == 1) {
      if ((used - written).constant()) return std::nullopt;
      if (std::ranges::count(found.distances, used - written) == 0) found.distances.push_back(used - written);
      continue;
    }
    const Polynomial meeting = used - written + own;
    if (found.pivot && found.pivot != meeting) return std::nullopt;
    found.pivot = meeting;
  }
  return found.distances.size() <= kMostTests ? std::optional(found) : std::nullopt;
}

/// The iterations before the pivot, the pivot's, and those after it.
Block aroundPivot(Kernel& kernel, const Stmt& loop, const Polynomial& pivot) {
  Block out;
  const Expr at = define(kernel, out, "pivot", pivot.toExpr());
  Variable* side = kernel.add({"side", kInt, Role::Index});
  const Expr isAfter = cast(kTruth, ref(side));
  Stmt part = loop;
  part.independent = true;
  part.from = select(isAfter, most(loop.from, pivot.toExpr() + index(1)), loop.from);
  part.to = select(isAfter, loop.to, least(loop.to, pivot.toExpr()));
  Stmt own = loop;
  own.from = most(loop.from, at);
  own.to = least(loop.to, at + index(1));
  own.expectedTrips = 1;
  own.unrolling = Stmt::Unrolling::None;
  // The next compiler would otherwise vectorise the one iteration.
  Block once{declare(loop.variable), assign(ref(loop.variable), at)};
  append(once, loop.body);
  Stmt sides =
      forLoop(side, index(0), index(2), index(1),
              {ifThen(binary(Op::And, isAfter, less(own.from, own.to)), std::move(once)), std::move(part)});
  sides.unrolling = Stmt::Unrolling::None;
  sides.expectedTrips = 1;
  out.push_back(std::move(sides));
  return out;
}

Block split(Kernel& kernel, Stmt loop) {
  const bool suits = loop.kind == Stmt::Kind::For && !loop.independent && !loop.descending &&
                     constantOf(loop.step) == 1 && isStable(loop.from) && isStable(loop.to) &&
                     constantTrips(loop).value_or(kShortestSplit) >= kShortestSplit && !hasLoop(loop.body) &&
                     !carriesLocals(loop, changedBy(only(loop)));
  const std::optional<Separation> found = suits ? separationOf(loop) : std::nullopt;
  if (!found) return {std::move(loop)};
  Block fast{loop};
  fast.front().independent = true;
  if (found->pivot) fast = aroundPivot(kernel, loop, *found->pivot);
  Expr meet;
  for (const Polynomial& each : found->distances) {
    const Expr distance = each.toExpr();
    const Expr length = loop.to - loop.from;
    const Expr isNear =
        binary(Op::And, cast(kTruth, distance), less(most(distance, index(0) - distance), length));
    meet = meet ? binary(Op::Or, meet, isNear) : isNear;
  }
  if (!meet) return fast;
  Stmt choice = ifThen(meet, {std::move(loop)}, std::move(fast));
  choice.expectedTrips = 0;
  return {std::move(choice)};
}

}  // namespace

void splitAtPivots(Kernel& kernel, Block& body) {
  forEachBlock(body, [&](Block& block) {
    for (Stmt& each : std::exchange(block, {})) append(block, split(kernel, std::move(each)));
  });
}

}  // namespace xmp::ir
