#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/dependences.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

/// An element that the loop writes, that every run of its body uses, and that no other Ref in it can name.
Expr findAccumulator(const Stmt& loop, const Variables& changing, const Variable* outermost) {
  // Each pair may be a question for isl.
  constexpr size_t kMostCompared = 16;
  const std::vector<Access> accesses = accessesOf(loop.body);
  for (const Access& write : accesses) {
    const auto isFixed = [&](const Expr& subscript) { return !dependsOn(subscript, changing); };
    const auto isApartOrSame = [&](const Access& other) {
      if (other.ref->variable != write.ref->variable || other.ref->fields != write.ref->fields ||
          same(other.ref, write.ref))
        return true;
      std::vector<const Stmt*> loops = other.loops;
      loops.push_back(&loop);
      return accesses.size() <= kMostCompared && !mayReach(*other.ref, loops, *write.ref);
    };
    // Storing what was only read must not undo another iteration's write, as of a shared flag.
    const auto isCertain = [&](const Access& other) {
      return !other.conditional && other.loops.empty() && same(other.ref, write.ref) &&
             (other.written ||
              (std::ranges::all_of(other.ref->operands, isStable) && dependsOn(other.ref, {outermost})));
    };
    if (write.written && std::ranges::any_of(accesses, isCertain) &&
        std::ranges::all_of(write.ref->operands, isFixed) && std::ranges::all_of(accesses, isApartOrSame))
      return write.ref;
  }
  return nullptr;
}

Block promoted(Kernel& kernel, Stmt loop, const Variable* outermost) {
  if (loop.kind != Stmt::Kind::For || loop.independent || loop.descending || escapes(loop.body) ||
      !isStable(loop.from) || !isStable(loop.to))
    return {std::move(loop)};
  // The nested loops that are each the whole body of the one before count as one.
  Expr runs = less(loop.from, loop.to);
  Stmt flat = loop;
  Variables indices{loop.variable};
  while (flat.body.size() == 1 && flat.body.front().kind == Stmt::Kind::For) {
    const Stmt inner = flat.body.front();
    if (inner.descending || !isStable(inner.from) || !isStable(inner.to) || dependsOn(inner.from, indices) ||
        dependsOn(inner.to, indices))
      break;
    const Expr also = less(inner.from, inner.to);
    runs = constantOf(runs) == 1 ? also : constantOf(also) == 1 ? runs : binary(Op::And, runs, also);
    indices.insert(inner.variable);
    flat.body = inner.body;
  }
  Block result;
  Block stores;
  while (const Expr element = findAccumulator(flat, changedBy(only(loop)), outermost)) {
    const Expr scalar =
        define(kernel, result, element->variable->name, select(runs, element, constant(element->type, 0)));
    for (Stmt* each : {&loop, &flat})
      rewrite(each->body, [&](const Expr& expr) { return same(expr, element) ? scalar : expr; });
    stores.push_back(assign(element, scalar));
  }
  result.push_back(std::move(loop));
  append(result, stores.empty() || constantOf(runs) == 1 ? stores : Block{ifThen(runs, stores)});
  return result;
}

/// Outer loops first, so that an element stays in its scalar for as long as it can.
void promoteIn(Kernel& kernel, Block& block, const Variable* outermost) {
  Block result;
  for (Stmt& statement : block) append(result, promoted(kernel, std::move(statement), outermost));
  for (Stmt& statement : result) {
    promoteIn(kernel, statement.body, outermost);
    promoteIn(kernel, statement.otherwise, outermost);
  }
  block = std::move(result);
}

}  // namespace

void promoteAccumulatorsIn(Kernel& kernel, Block& block) {
  promoteIn(kernel, block, kernel.body.front().variable);
}

void promoteAccumulators(Kernel& kernel) { promoteAccumulatorsIn(kernel, kernel.body); }

}  // namespace xmp::ir
