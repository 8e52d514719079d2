#include "schedule/cpu/accumulators.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/reductions.h"
#include "schedule/cpu/lanes.h"

namespace xmp::ir {

Variable* Accumulators::copy(const Variable* original, Type type) {
  Variable* made = kernel_.add(*original);
  made->type = type;
  const auto found = std::ranges::find(all_, original, [](const auto& entry) { return entry.first; });
  if (found != all_.end()) add(made, found->second);
  return made;
}

Block Accumulators::around(Block body, const std::map<const Variable*, Expr>& totals, const Expr& laneCount) {
  Block result;
  Block folds;
  for (const auto& [accumulator, reduction] : all_) {
    if (!mentions(body, accumulator)) continue;
    const Expr part = ref(accumulator);
    const Expr& total = totals.at(reduction);
    const bool inLanes = accumulator->type.isLanes();
    result.push_back(declare(accumulator));
    result.push_back(assign(part, inLanes ? splat(identityOf(*reduction)) : identityOf(*reduction)));
    if (inLanes) {
      Variable* lane = kernel_.add({"lane", kInt, Role::Index});
      folds.push_back(forLoop(lane, index(0), laneCount, index(1),
                              {assign(total, combined(*reduction, total, laneOf(part, ref(lane))))}));
    } else {
      folds.push_back(assign(total, combined(*reduction, total, part)));
    }
  }
  append(result, std::move(body));
  append(result, std::move(folds));
  return result;
}

}  // namespace xmp::ir
