#include <fmt/core.h>

#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/coverage.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

bool alwaysWrites(const Stmt& loop, const Expr& element) {
  Block body = loop.body;
  body.push_back(effect(element));
  return !exposedRead(body, element->variable);
}

/// Whether every iteration of a write's loop at `depth` writes the element, or none does.
bool writesAlike(const Access& write, size_t depth) {
  const Stmt& loop = *write.loops[depth];
  if (escapes(loop.body)) return false;
  if (alwaysWrites(loop, write.ref)) return true;
  const auto inner = std::span(write.loops).subspan(depth + 1);
  const auto isAlike = [&](const Stmt* each) {
    return std::ranges::all_of(std::array{each->from, each->to, each->step}, [&](const Expr& bound) {
      return isStable(bound) && !dependsOn(bound, {loop.variable});
    });
  };
  return !inner.empty() && std::ranges::all_of(inner, isAlike) &&
         std::ranges::any_of(loop.body, [&](const Stmt& each) { return &each == inner.front(); }) &&
         writesAlike(write, depth + 1);
}

/// The indices of the loops in which the last iteration repeats whatever the others write to an array.
Variables loopsWithLastWord(const Block& body, const Variable* array) {
  Variables some;
  Variables others;
  for (const Access& write : accessesOf(body)) {
    if (write.ref->variable != array) continue;
    for (size_t depth = 0; depth < write.loops.size(); ++depth) {
      const Variable* index = write.loops[depth]->variable;
      const bool isFixed =
          std::ranges::all_of(std::span(write.ref->operands).subspan(1),
                              [&](const Expr& each) { return isStable(each) && !dependsOn(each, {index}); });
      (isFixed && writesAlike(write, depth) ? some : others).insert(index);
    }
  }
  std::erase_if(some, [&](const Variable* index) { return others.contains(index); });
  return some;
}

Expr isLastIteration(const Kernel& kernel, const Stmt& loop) {
  const Expr current = cast(kIndex, ref(loop.variable));
  if (&loop == kernel.body.data()) return binary(Op::Eq, current, kernel.lastIndex);
  if (loop.variable->isReversed) return binary(Op::Eq, current, loop.from);
  return binary(loop.descending ? Op::Ge : Op::Le, loop.to - current, loop.step);
}

/// `guard` holds in the last iteration of those loops around the block that have the last word.
void guardWrites(const Kernel& kernel, Block& block, const Variable* array, const Expr& guard) {
  for (Stmt& each : block) {
    if (each.target && each.target->variable == array) {
      if (guard) each = ifThen(guard, {each});
      if (guard) each.expectedTrips = 0;
      continue;
    }
    Expr inner = guard;
    if (each.kind == Stmt::Kind::For && array->writtenLastOver.contains(each.variable)) {
      inner = guard ? binary(Op::And, guard, isLastIteration(kernel, each)) : isLastIteration(kernel, each);
    } else if (each.independent && &each != kernel.body.data() && mentions(each.body, array)) {
      if (each.variable->isReversed)
        throw NotAKernel{each.where,
                         fmt::format("only some iterations of a descending inner loop set '{}', whose "
                                     "last value may be read later; list it in 'private' if it is not",
                                     array->name)};
      each.independent = false;
    }
    guardWrites(kernel, each.body, array, inner);
    guardWrites(kernel, each.otherwise, array, inner);
  }
}

/// Once a block has set a real scalar, one copy at its end serves for all later writes.
void gatherWrites(Block& block, const LastValue& last) {
  const auto isCopy = [&](const Stmt& each) {
    return each.target && (each.target->variable == last.values || each.target->variable == last.iterations);
  };
  const auto first = std::ranges::find_if(block, isCopy);
  if (first == block.end() || escapes(Statements(first, block.end()))) {
    for (Stmt& each : block) {
      gatherWrites(each.body, last);
      gatherWrites(each.otherwise, last);
    }
    return;
  }
  const auto write = std::find_if_not(first, block.end(), isCopy);
  Block copies(first, write);
  copies.front().value = write->target;
  forEachBlock(block, [&](Block& inner) { std::erase_if(inner, isCopy); });
  append(block, std::move(copies));
}

}  // namespace

void gatherLastValues(Kernel& kernel) {
  // An integer may be a loop's counter, which has no value after the loop.
  for (const LastValue& last : kernel.lastValues)
    if (last.values->type.isReal() && last.values->dimensions.size() == 1) gatherWrites(kernel.body, last);
}

void guardLastValues(Kernel& kernel) {
  const Stmt& outermost = kernel.body.front();
  for (const auto& [values, iterations] : kernel.lastValues) {
    const std::array arrays{values, iterations};
    for (Variable* array : arrays) array->writtenLastOver = loopsWithLastWord(kernel.body, array);
    const bool needsOneSlot = std::ranges::all_of(
        arrays, [&](const Variable* array) { return array->writtenLastOver.contains(outermost.variable); });
    if (!needsOneSlot && (values->dimensions.size() > 1 || values->type.record != nullptr))
      throw NotAKernel{outermost.where,
                       fmt::format("only some iterations set '{}', whose last value may be read "
                                   "later; list it in 'private' if it is not",
                                   values->name)};
    for (Variable* array : arrays) {
      guardWrites(kernel, kernel.body, array, nullptr);
      if (!needsOneSlot) continue;
      array->dimensions[0].extent = index(1);
      rewrite(kernel.body, [&](const Expr& expr) {
        if (expr->variable != array) return expr;
        std::vector<Expr> subscripts = expr->operands;
        subscripts[0] = index(0);
        return withOperands(expr, std::move(subscripts));
      });
    }
  }
}

}  // namespace xmp::ir
