#include "schedule/cpu/interleaved_stores.h"

#include <algorithm>
#include <ranges>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/polynomial.h"

namespace xmp::ir {

std::optional<InterleavedStores> interleavedStoresFrom(Statements statements, const Variable* index,
                                                       const Variables& others, bool mayOverlap) {
  const Expr& first = statements.front().target;
  if (!first || first->variable->role != Role::Memory || first->variable->updated) return std::nullopt;
  const Polynomial start(byteOffsetOf(*first));
  const long bytes = first->type.bytes();
  const long pitch = start.stride(index, others).value_or(0);
  if (pitch <= bytes || pitch % bytes != 0 || pitch / bytes > InterleavedStores::kMost) return std::nullopt;
  // In elements.
  const auto placeOf = [&](const Expr& use) -> std::optional<long> {
    if (use->variable != first->variable || use->type != first->type ||
        !std::ranges::all_of(use->operands, isStable))
      return std::nullopt;
    const std::optional<long> distance = (Polynomial(byteOffsetOf(*use)) - start).constant();
    return distance && *distance % bytes == 0 ? std::optional(*distance / bytes) : std::nullopt;
  };
  std::map<long, const Stmt*> waiting;
  const auto mayMeetWaiting = [&](const Access& use) {
    if (use.ref->variable != first->variable) return mayOverlap;
    const std::optional<long> place = placeOf(use.ref);
    return !place || waiting.contains(*place);
  };
  for (const Stmt& each : statements) {
    if (each.kind != Stmt::Kind::Assign && each.kind != Stmt::Kind::Declare) break;
    if (!waiting.empty() && std::ranges::any_of(accessesOf(only(each)), mayMeetWaiting)) break;
    if (!each.target || each.target->variable != first->variable) continue;
    const std::optional<long> place = placeOf(each.target);
    if (!place) break;
    waiting[*place] = &each;
    if ((waiting.rbegin()->first - waiting.begin()->first) * bytes >= pitch) break;
    if (std::ssize(waiting) * bytes < pitch) continue;
    const auto members = std::views::values(waiting);
    return InterleavedStores{{members.begin(), members.end()}, &each};
  }
  return std::nullopt;
}

}  // namespace xmp::ir
