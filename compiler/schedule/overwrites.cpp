#include "schedule/overwrites.h"

#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/build.h"
#include "schedule/addresses.h"
#include "schedule/value_ranges.h"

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

/// Joins writes that continue each other, such as those of a struct's fields.
void add(std::vector<Write>& writes, Write added) {
  for (auto other = writes.begin(); other != writes.end(); ++other) {
    const auto distance = (added.address - other->address).constant();
    if (other->array != added.array || other->loops != added.loops || !distance || *distance > other->bytes ||
        -*distance > added.bytes)
      continue;
    const long begin = std::min(*distance, 0L);
    added = {added.array, added.loops, other->address + begin,
             std::max(other->bytes, *distance + added.bytes) - begin};
    writes.erase(other);
    return add(writes, added);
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
  Expr call = support("Overwrite", kRange, {constant(kInt, array), first.toExpr(), index(write.bytes)});
  for (const auto& [count, stride] : repeats) call = support(".repeat", kRange, {call, count, stride});
  return call;
}

}  // namespace

std::vector<Expr> overwritesOf(const Block& body, const std::vector<Variable*>& arrays) {
  std::vector<Write> writes;
  for (const Access& access : accessesOf(body)) {
    const auto& subscripts = access.ref->operands;
    const bool isCertain =
        access.written && !access.conditional && std::ranges::all_of(access.loops, isRectangular);
    if (isCertain && std::ranges::all_of(subscripts, isStable) &&
        std::ranges::none_of(subscripts, mayWrapEarly))
      add(writes, {access.ref->variable, access.loops, Polynomial(byteOffsetOf(*access.ref)),
                   access.ref->type.bytes()});
  }
  std::vector<Expr> calls;
  for (const Write& write : writes)
    if (Expr call = callFor(write, std::ranges::find(arrays, write.array) - arrays.begin()))
      calls.push_back(std::move(call));
  return calls;
}

}  // namespace xmp::ir
