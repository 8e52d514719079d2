#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/passes.h"
#include "kernel/polynomial.h"

namespace xmp::ir {
namespace {

bool isSoleLoop(const Block& block) {
  if (block.size() != 1 || block.front().kind != Stmt::Kind::For) return false;
  const Stmt& loop = block.front();
  return !loop.descending && isStable(loop.from) && isStable(loop.to) && isStable(loop.step);
}

/// Whether some subscript, the same in every use of the written array, tells the index's values apart.
bool separates(const Access& write, const std::vector<Access>& accesses, const Variable* index,
               Variables changing) {
  changing.erase(index);
  for (size_t axis = 0; axis < write.ref->operands.size(); ++axis) {
    const Polynomial subscript(write.ref->operands[axis]);
    const auto agrees = [&](const Access& other) {
      if (other.ref->variable != write.ref->variable) return true;
      const bool isSamePath =
          other.ref->fields == write.ref->fields || axis < write.ref->variable->dimensions.size();
      const bool staysInRow = !other.ref->viaPointer || other.ref->operands.size() == axis + 1;
      return isSamePath && staysInRow && Polynomial(other.ref->operands[axis]) == subscript;
    };
    if (subscript.stride(index, changing).value_or(0) != 0 && std::ranges::all_of(accesses, agrees))
      return true;
  }
  return false;
}

/// Whether the values of `index` are independent over the whole of `statement`.
bool isIndependent(const Stmt& statement, const Stmt& loop) {
  const Variables changing = changedBy(only(statement));
  const Variables declared = declaredBy(loop.body);
  const auto isCarried = [&](const Variable* variable) {
    return variable->role == Role::Local && !declared.contains(variable);
  };
  if (escapes(loop.body) || std::ranges::any_of(changing, isCarried)) return false;
  const std::vector<Access> accesses = accessesOf(loop.body);
  return std::ranges::all_of(accesses, [&](const Access& access) {
    return !access.written || separates(access, accesses, loop.variable, changing);
  });
}

bool interchange(Stmt& outer) {
  if (!isSoleLoop(outer.body)) return false;
  Stmt inner = outer.body.front();
  const Variables index{outer.variable};
  if (dependsOn(inner.from, index) || dependsOn(inner.to, index) || dependsOn(inner.step, index) ||
      !isIndependent(outer, inner))
    return false;
  outer.body = std::move(inner.body);
  inner.body = {std::move(outer)};
  outer = std::move(inner);
  return true;
}

}  // namespace

void deepenNest(Kernel& kernel) {
  for (Block* body = &kernel.body; isSoleLoop(*body); body = &body->front().body) {
    Stmt& loop = body->front();
    if (!loop.independent && !isIndependent(loop, loop) && !interchange(loop)) return;
    loop.independent = true;
  }
}

}  // namespace xmp::ir
