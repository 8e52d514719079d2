#include "schedule/slices.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/slicing.h"

namespace xmp::ir {
namespace {

bool tellsObserver(const Stmt& each) {
  return each.kind == Stmt::Kind::Effect && each.value->is(Op::Enter, Op::Store);
}

/// Tells of each iteration of the nest's loops from `depth` on. False if a loop no longer has its own index.
bool markIterations(const Kernel& kernel, Block& block, size_t depth) {
  bool haveIndices = true;
  for (Stmt& each : std::exchange(block, {})) {
    const bool isOfNest = depth < kernel.nest.size() && each.kind == Stmt::Kind::For &&
                          (each.independent || each.variable == kernel.nest[depth].index);
    haveIndices &= markIterations(kernel, each.body, depth + (isOfNest ? 1 : 0));
    haveIndices &= markIterations(kernel, each.otherwise, depth);
    Stmt& placed = block.emplace_back(std::move(each));
    if (!isOfNest) continue;
    const DeclaredLoop& declared = kernel.nest[depth];
    const long sign = declared.descends ? -1 : 1;
    const auto enter = [&](const Expr& key) {
      return effect(intrinsic(Op::Enter, kInt,
                              {constant(kInt, static_cast<long>(depth)), key, constant(kInt, sign),
                               constant(kInt, declared.cyclicAxis)}));
    };
    haveIndices &= placed.variable == declared.index;
    placed.body.insert(placed.body.begin(), enter(ref(placed.variable) * index(sign)));
    if (depth > 0) block.push_back(enter(index(XMP_RT_FAR)));
  }
  return haveIndices;
}

Slice scattersOf(Kernel& kernel, Block body) {
  const std::vector<Variable*> arrays = kernel.withRole(Role::Memory);
  Expr first;
  forEachBlock(body, [&](Block& block) {
    for (Stmt& each : std::exchange(block, {})) {
      if (const Expr& target = each.target; target && target->variable->isScattered) {
        const long array = std::ranges::find(arrays, target->variable) - arrays.begin();
        block.push_back(effect(
            intrinsic(Op::Store, kInt,
                      {constant(kInt, array), byteOffsetOf(*target), constant(kInt, target->type.bytes())})));
        if (!first) first = target;
      }
      block.push_back(std::move(each));
    }
  });
  Slice slice{XMP_RT_SCATTERS, 0, sliceOf(body, SliceTime::Before, tellsObserver)};
  if (!slice.body || !kernel.mayTestUses)
    throw NotAKernel{first->where, fmt::format("two iterations may store to the same element of '{}'",
                                               first->variable->name)};
  return slice;
}

/// The updates go to the partial result, and to the row that the program names.
std::optional<Block> updatesOf(Kernel& kernel, const Block& body, long number) {
  const Variable* reduction = kernel.withRole(Role::Reduction)[number];
  Variable* partial = kernel.withRole(Role::Partial)[number];
  std::optional<Block> slice = sliceOf(body, SliceTime::After, [&](const Stmt& each) {
    return tellsObserver(each) || (each.target && each.target->variable == reduction);
  });
  if (slice)
    rewrite(*slice, [&](const Expr& expr) {
      if (expr->catchesMiss) return expr->operands[1];
      if (expr->variable != reduction) return expr;
      return ref(partial, {expr->operands.empty() ? index(0) : expr->operands[0]});
    });
  return slice;
}

}  // namespace

std::vector<Slice> slicesOf(Kernel& kernel) {
  const std::vector<Variable*> reductions = kernel.withRole(Role::Reduction);
  const bool scatters = std::ranges::any_of(kernel.withRole(Role::Memory), &Variable::isScattered);
  const auto needsSlice = [](const Variable* each) { return each->losesOrder || each->spare > 0; };
  std::vector<Slice> slices;
  if (!scatters && std::ranges::none_of(reductions, needsSlice)) return slices;
  Block body = kernel.body;
  const bool areKeysGlobal = markIterations(kernel, body, 0) || !kernel.isDivided;
  if (scatters) {
    // Spawned calls store to no array.
    Block iterations = body;
    if (kernel.steals())
      rewrite(iterations, substituting({{kernel.taskKind, constant(kernel.taskKind->type, 0)}}));
    slices.push_back(scattersOf(kernel, std::move(iterations)));
  }
  for (long number = 0; number < std::ssize(reductions); ++number) {
    const Variable& reduction = *reductions[number];
    if (!needsSlice(&reduction)) continue;
    const bool mayReplay =
        !kernel.steals() && (!reduction.losesOrder || (areKeysGlobal && reduction.spare == 0));
    slices.push_back({reduction.losesOrder ? XMP_RT_UNORDERED : XMP_RT_MISSES, number,
                      mayReplay ? updatesOf(kernel, body, number) : std::nullopt});
  }
  return slices;
}

}  // namespace xmp::ir
