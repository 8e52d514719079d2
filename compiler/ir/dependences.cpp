#include "ir/dependences.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/affine.h"
#include "ir/build.h"
#include "ir/polynomial.h"

namespace xmp::ir {
namespace {

/// Whether two Refs to one variable name different elements if their subscripts at `axis` differ.
bool tellsApart(const Node& write, const Node& other, size_t axis) {
  // Through a pointer, the last subscript may run on into the next row.
  const auto staysInRow = [&](const Node& each) {
    return !each.viaPointer || each.operands.size() == axis + 1;
  };
  return (write.fields == other.fields || axis < write.variable->dimensions.size()) && staysInRow(write) &&
         staysInRow(other);
}

/// Where a loop's index may be, as far as its bounds tell.
isl::set rangeOf(Affine& affine, const Stmt& loop) {
  const isl::pw_aff current = affine.of(ref(loop.variable));
  isl::set range = affine.always();
  if (loop.descending || loop.isUnsigned) return range;
  if (isStable(loop.from)) range = range.intersect(current.ge_set(affine.of(loop.from)));
  if (isStable(loop.to)) range = range.intersect(current.lt_set(affine.of(loop.to)));
  return range;
}

/// Whether both have one subscript, which names another element in each iteration.
bool staysInIteration(const Node& write, const Node& other, const Stmt& loop, const Variables& changing) {
  Variables others = changing;
  others.erase(loop.variable);
  for (size_t axis = 0; axis < write.operands.size(); ++axis)
    if (tellsApart(write, other, axis) && same(write.operands[axis], other.operands[axis]) &&
        Polynomial(write.operands[axis]).stride(loop.variable, others).value_or(0) != 0)
      return true;
  return false;
}

bool mayMeet(const Node& write, const Node& other, const Stmt& loop, const Variables& changing) {
  if (staysInIteration(write, other, loop, changing)) return false;
  Affine affine;
  const isl::pw_aff first = affine.of(ref(loop.variable));
  const isl::set range = rangeOf(affine, loop);
  std::vector<std::pair<isl::pw_aff, Expr>> subscripts;
  for (size_t axis = 0; axis < write.operands.size(); ++axis)
    if (tellsApart(write, other, axis))
      subscripts.emplace_back(affine.ofIndex(write.operands[axis]), other.operands[axis]);
  affine.startCopy(changing);
  isl::set meetings =
      first.ne_set(affine.of(ref(loop.variable))).intersect(range).intersect(rangeOf(affine, loop));
  for (const auto& [written, used] : subscripts)
    meetings = meetings.intersect(written.eq_set(affine.ofIndex(used)));
  return !meetings.is_empty();
}

/// The elements from `start` on, fewer than `stride`, that an access uses when the loop's index is 0.
struct Row {
  Polynomial start, stride;
  Polynomial period =
      0;  ///< Unless 0, they recur at multiples of this, which holds all iterations' elements.
  bool operator==(const Row&) const = default;
};

/// Whether `count` steps of `step` fit in `stride`, if there is one at all.
bool fits(const Polynomial& step, const Polynomial& count, const Polynomial& stride) {
  constexpr long kMostPadding = 16;
  if ((stride - (step * count)).constant().value_or(-1) >= 0) return true;
  for (long padding = 1; padding <= kMostPadding; ++padding)
    if (stride == step * (count + padding)) return true;
  return false;
}

/// Absent unless the subscript is a number whose digits are counters, of which at most one is more
/// significant than the loop's.
std::optional<Row> rowOf(const Access& access, const Stmt& loop, const Variables& changing) {
  if (access.ref->operands.size() != 1) return std::nullopt;
  Polynomial start(access.ref->operands[0]);
  std::vector<std::pair<Polynomial, Polynomial>> digits;  // Each one's weight and count.
  for (const Stmt* inner : access.loops) {
    const std::optional<Polynomial> weight = start.slope(inner->variable);
    if (weight == Polynomial(0)) continue;
    const Polynomial count = Polynomial(inner->to) - Polynomial(inner->from);
    if (!weight || weight->dependsOn(changing) || count.dependsOn(changing) || !isStable(count.toExpr()) ||
        inner->descending || constantOf(inner->step) != 1)
      return std::nullopt;
    start = start - (*weight * (Polynomial(ref(inner->variable)) - Polynomial(inner->from)));
    digits.emplace_back(*weight, count);
  }
  const std::optional<Polynomial> stride = start.slope(loop.variable);
  if (!stride || digits.empty() || stride->dependsOn(changing)) return std::nullopt;
  start = start - (*stride * Polynomial(ref(loop.variable)));
  if (start.dependsOn(changing) || !isStable(start.toExpr()) || !isStable(stride->toExpr()))
    return std::nullopt;
  Polynomial period = 0;
  const Polynomial count = Polynomial(loop.to) - Polynomial(loop.from);
  if (const auto above =
          std::ranges::find_if(digits, [&](const auto& each) { return fits(*stride, count, each.first); });
      above != digits.end() && !loop.descending && isStable(count.toExpr()) && !count.dependsOn(changing)) {
    period = above->first;
    digits.erase(above);
  }
  std::pair<Polynomial, Polynomial> below(1, 1);
  while (!digits.empty()) {
    const auto next = std::ranges::find_if(
        digits, [&](const auto& each) { return fits(below.first, below.second, each.first); });
    if (next == digits.end()) return std::nullopt;
    below = *next;
    digits.erase(next);
  }
  return fits(below.first, below.second, *stride) ? std::optional(Row{start, *stride, period}) : std::nullopt;
}

}  // namespace

bool isProvedIndependent(const Stmt& loop, const Variables& changing) try {
  const std::vector<Access> accesses = accessesOf(loop.body);
  return std::ranges::all_of(accesses, [&](const Access& write) {
    if (!write.written || write.ref->variable->writtenLastOver.contains(loop.variable)) return true;
    const std::optional<Row> row = rowOf(write, loop, changing);
    return std::ranges::all_of(accesses, [&](const Access& other) {
      return other.ref->variable != write.ref->variable || (row && row == rowOf(other, loop, changing)) ||
             !mayMeet(*write.ref, *other.ref, loop, changing);
    });
  });
} catch (const isl::exception&) {
  return false;
}

std::vector<std::pair<Expr, Expr>> conflictsOf(const Stmt& loop, const Variables& changing, size_t most) {
  std::vector<Access> distinct;
  for (const Access& access : accessesOf(loop.body)) {
    const auto twin = std::ranges::find_if(distinct, [&](const Access& each) {
      return same(each.ref, access.ref) && each.ref->viaPointer == access.ref->viaPointer;
    });
    (twin != distinct.end() ? *twin : distinct.emplace_back(access)).written |= access.written;
  }
  const auto conflicts = [&](const Access& write, const Access& other) {
    try {
      return other.ref->variable == write.ref->variable && mayMeet(*write.ref, *other.ref, loop, changing);
    } catch (const isl::exception&) {
      return true;
    }
  };
  const Variables own = declaredBy(loop.body);
  std::vector<std::pair<Expr, Expr>> found;
  for (const Access& write : distinct) {
    const Variable* array = write.ref->variable;
    if (!write.written || array->writtenLastOver.contains(loop.variable) || own.contains(array)) continue;
    for (const Access& other : distinct)
      if (found.size() < most && conflicts(write, other)) found.emplace_back(write.ref, other.ref);
  }
  return found;
}

bool mayReach(const Node& swept, std::span<const Stmt* const> loops, const Node& fixed) try {
  Affine affine;
  isl::set meetings = affine.always();
  for (const Stmt* loop : loops) meetings = meetings.intersect(rangeOf(affine, *loop));
  for (size_t axis = 0; axis < fixed.operands.size(); ++axis)
    if (tellsApart(fixed, swept, axis))
      meetings = meetings.intersect(
          affine.ofIndex(fixed.operands[axis]).eq_set(affine.ofIndex(swept.operands[axis])));
  return !meetings.is_empty();
} catch (const isl::exception&) {
  return true;
}

bool carriesLocals(const Stmt& loop, const Variables& changing) {
  const Variables declared = declaredBy(loop.body);
  return escapes(loop.body) || std::ranges::any_of(changing, [&](const Variable* variable) {
           return variable->role == Role::Local && !declared.contains(variable);
         });
}

}  // namespace xmp::ir
