#include "schedule/cpu/loop_order.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "schedule/footprint/value_ranges.h"

namespace xmp::ir {
namespace {

void interchange(Stmt& outer, Stmt& inner) {
  std::swap(outer.variable, inner.variable);
  for (size_t number = 0; number < outer.expressions().size(); ++number)
    std::swap(*outer.expressions()[number], *inner.expressions()[number]);
}

/// The lines of a column fall into few of a cache's sets if their distance is a multiple of a large power
/// of 2.
Expr stripLengthFor(const Expr& pitch) {
  const auto isUneven = [&](long bytes) { return cast(kTruth, binary(Op::BitAnd, pitch, index(bytes - 1))); };
  return select(isUneven(256), index(256), select(isUneven(1024), index(64), index(16)));
}

/// Puts `across` just outside the innermost loop, and a loop over that one's strips outside both.
void cutIntoStrips(Kernel& kernel, const std::vector<Stmt*>& nest, Stmt& across, const Expr& pitch) {
  Stmt& rows = *nest[nest.size() - 2];
  Stmt& last = *nest.back();
  if (&across != &rows) interchange(across, rows);
  const Expr length = stripLengthFor(pitch);
  Variable* start = kernel.add({last.variable->name + "_strip", kIndex, Role::Index});
  Stmt strips = forLoop(start, last.from, last.to, length, {});
  strips.expectedTrips = 1;
  last.from = ref(start);
  last.to = least(last.to, ref(start) + length);
  strips.body.push_back(std::move(rows));
  rows = std::move(strips);
}

}  // namespace

void orderForCache(Kernel& kernel, Block& body) {
  constexpr long kLineBytes = 64;
  static constexpr long kFewestTrips = 32;
  std::vector<Stmt*> nest = nestOf(body);
  if (nest.empty()) return;
  // Strips keep a loop's order, so the innermost need not be independent.
  Block& inner = nest.back()->body;
  const bool keepsOrder = inner.size() == 1 && inner[0].kind == Stmt::Kind::For && !inner[0].descending;
  if (keepsOrder) nest.push_back(inner.data());
  Stmt& last = *nest.back();
  if (nest.size() < 2 || !hasInvariantShape(nest) || hasLoop(last.body) || escapes(last.body)) return;
  if (Stmt& best = **mostContiguous(nest); &best != &last && !keepsOrder) interchange(best, last);
  const std::vector<Access> accesses = accessesOf(last.body);
  const auto isSwept = [&](const Access& each) { return isContiguous(each.ref, last.variable); };
  const auto isLong = [](const Stmt* loop) {
    return constantOf(loop->step) == 1 && constantTrips(*loop).value_or(kFewestTrips) >= kFewestTrips;
  };
  if (kernel.steals() || !isLong(&last) || std::ranges::none_of(accesses, isSwept)) return;
  for (const Access& access : accesses) {
    const std::optional<Polynomial> pitch = Polynomial(byteOffsetOf(*access.ref)).slope(last.variable);
    const auto across = std::ranges::find_if(
        nest, [&](const Stmt* loop) { return isLong(loop) && isContiguous(access.ref, loop->variable); });
    if (across != nest.end() && pitch && isSafeToEvaluate(pitch->toExpr()) &&
        std::abs(pitch->constant().value_or(kLineBytes)) >= kLineBytes)
      return cutIntoStrips(kernel, nest, **across, pitch->toExpr());
  }
}

}  // namespace xmp::ir
