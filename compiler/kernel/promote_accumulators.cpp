#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/build.h"
#include "kernel/passes.h"

namespace xmp::ir {
namespace {

/// An element that every run of the loop's body writes, and that no other Ref in it can name.
Expr findAccumulator(const Stmt& loop) {
  const Variables changing = changedBy(only(loop));
  const std::vector<Access> accesses = accessesOf(loop.body);
  for (const Access& write : accesses) {
    const auto isFixed = [&](const Expr& subscript) { return !dependsOn(subscript, changing); };
    const auto isApartOrSame = [&](const Access& other) {
      return other.ref->variable != write.ref->variable || other.ref->fields != write.ref->fields ||
             same(other.ref, write.ref);
    };
    if (write.written && !write.conditional && write.loops.empty() &&
        std::ranges::all_of(write.ref->operands, isFixed) && std::ranges::all_of(accesses, isApartOrSame))
      return write.ref;
  }
  return nullptr;
}

Block promoted(Kernel& kernel, Stmt loop) {
  if (loop.kind != Stmt::Kind::For || loop.independent || loop.descending || escapes(loop.body) ||
      !isStable(loop.from) || !isStable(loop.to))
    return {std::move(loop)};
  Block result;
  Block stores;
  while (const Expr element = findAccumulator(loop)) {
    const Expr scalar = define(kernel, result, element->variable->name, element);
    rewrite(loop.body, [&](const Expr& expr) { return same(expr, element) ? scalar : expr; });
    stores.push_back(assign(element, scalar));
  }
  const Expr runs = less(loop.from, loop.to);
  const bool needsGuard = !stores.empty() && constantOf(runs) != 1;
  result.push_back(std::move(loop));
  append(result, std::move(stores));
  return needsGuard ? Block{ifThen(runs, std::move(result))} : result;
}

}  // namespace

void promoteAccumulators(Kernel& kernel) {
  forEachBlock(kernel.body, [&](Block& block) {
    Block result;
    for (Stmt& statement : block) append(result, promoted(kernel, std::move(statement)));
    block = std::move(result);
  });
}

}  // namespace xmp::ir
