#include "schedule/footprint/overwrites.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "schedule/footprint/value_ranges.h"

namespace xmp::ir {
namespace {

/// `bytes` from `address`, in each iteration of `loops`.
struct Write {
  const Variable* array = nullptr;
  std::vector<const Stmt*> loops;
  Polynomial address;
  long bytes = 0;
};

bool isRectangular(const Stmt* loop) {
  return isSafeToEvaluate(loop->from) && isSafeToEvaluate(loop->to) && constantOf(loop->step) &&
         (!loop->descending || constantOf(loop->step) == -1);
}

bool isCertain(const Access& access) {
  const auto& subscripts = access.ref->operands;
  return !access.conditional && std::ranges::all_of(access.loops, isRectangular) &&
         std::ranges::all_of(subscripts, isStable) && std::ranges::none_of(subscripts, mayWrapEarly);
}

Write stretchOf(const Access& access) {
  return {access.ref->variable, access.loops, Polynomial(byteOffsetOf(*access.ref)),
          access.ref->type.bytes()};
}

/// Joins writes that continue each other, such as those of a struct's fields, or all that lie a constant
/// apart.
void add(std::vector<Write>& writes, Write added, bool spansGaps = false) {
  for (auto other = writes.begin(); other != writes.end(); ++other) {
    const auto distance = (added.address - other->address).constant();
    if (other->array != added.array || other->loops != added.loops || !distance ||
        (!spansGaps && (*distance > other->bytes || -*distance > added.bytes)))
      continue;
    const long begin = std::min(*distance, 0L);
    added = {added.array, added.loops, other->address + begin,
             std::max(other->bytes, *distance + added.bytes) - begin};
    writes.erase(other);
    return add(writes, added, spansGaps);
  }
  writes.push_back(added);
}

Expr callFor(const Write& write, long array) {
  Polynomial first = write.address;
  std::vector<std::pair<Expr, Expr>> repeats;
  for (const Stmt* loop : write.loops) {
    const auto slope = write.address.slope(loop->variable);
    if (!slope || !isSafeToEvaluate(slope->toExpr())) return nullptr;
    first = first + (*slope * (Polynomial(loop->from) - Polynomial(ref(loop->variable))));
    repeats.emplace_back(loop->descending ? loop->from - loop->to : trips(*loop),
                         slope->toExpr() * loop->step);
  }
  if (!isSafeToEvaluate(first.toExpr())) return nullptr;
  Expr call = intrinsic(Op::Overwrite, kRange, {constant(kInt, array), first.toExpr(), index(write.bytes)});
  for (const auto& [count, stride] : repeats) call = intrinsic(Op::Repeat, kRange, {call, count, stride});
  return call;
}

}  // namespace

std::vector<Expr> overwritesOf(const Block& body, const std::vector<Variable*>& arrays) {
  std::vector<Write> writes;
  for (const Access& access : accessesOf(body))
    if (access.written && isCertain(access)) add(writes, stretchOf(access));
  std::vector<Expr> calls;
  for (const Write& write : writes)
    if (Expr call = callFor(write, std::ranges::find(arrays, write.array) - arrays.begin()))
      calls.push_back(std::move(call));
  return calls;
}

std::vector<Expr> certainUsesOf(const Block& body, const Variable* array, long number) {
  constexpr size_t kMostLoops = 7;
  std::vector<Write> uses;
  for (const Access& access : accessesOf(body)) {
    if (access.ref->variable != array) continue;
    if (!isCertain(access) || access.loops.size() > kMostLoops) return {};
    add(uses, stretchOf(access), true);
  }
  std::vector<Expr> calls;
  for (const Write& use : uses)
    if (!calls.emplace_back(callFor(use, number))) return {};
  return calls;
}

}  // namespace xmp::ir
