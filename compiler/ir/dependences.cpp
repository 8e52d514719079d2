#include "ir/dependences.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/affine.h"
#include "ir/build.h"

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

bool mayMeet(const Node& write, const Node& other, Variable* index, const Variables& changing) {
  Affine affine;
  const isl::pw_aff first = affine.of(ref(index));
  std::vector<std::pair<isl::pw_aff, Expr>> subscripts;
  for (size_t axis = 0; axis < write.operands.size(); ++axis)
    if (tellsApart(write, other, axis))
      subscripts.emplace_back(affine.ofIndex(write.operands[axis]), other.operands[axis]);
  affine.startCopy(changing);
  isl::set meetings = first.ne_set(affine.of(ref(index)));
  for (const auto& [written, used] : subscripts)
    meetings = meetings.intersect(written.eq_set(affine.ofIndex(used)));
  return !meetings.is_empty();
}

}  // namespace

bool mayCarryDependence(const Stmt& loop, const Variables& changing) try {
  std::vector<Access> distinct;
  for (const Access& access : accessesOf(loop.body)) {
    const auto twin = std::ranges::find_if(distinct, [&](const Access& each) {
      return same(each.ref, access.ref) && each.ref->viaPointer == access.ref->viaPointer;
    });
    (twin != distinct.end() ? *twin : distinct.emplace_back(access)).written |= access.written;
  }
  return std::ranges::any_of(distinct, [&](const Access& write) {
    const Variable* array = write.ref->variable;
    return write.written && !array->writtenLastOver.contains(loop.variable) &&
           std::ranges::any_of(distinct, [&](const Access& other) {
             return other.ref->variable == array && mayMeet(*write.ref, *other.ref, loop.variable, changing);
           });
  });
} catch (const isl::exception&) {
  return true;
}

}  // namespace xmp::ir
