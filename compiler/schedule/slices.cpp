#include "schedule/slices.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/reductions.h"
#include "ir/slicing.h"
#include "passes/probes.h"
#include "schedule/footprint/value_ranges.h"

namespace xmp::ir {
namespace {

bool tellsObserver(const Stmt& each) {
  return each.kind == Stmt::Kind::Effect && each.value->is(Op::Enter, Op::Use);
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

Stmt tellOf(Kernel& kernel, const Node& use, bool isStore) {
  const std::vector<Variable*> arrays = kernel.withRole(Role::Memory);
  return effect(intrinsic(
      Op::Use, kInt,
      {constant(kInt, std::ranges::find(arrays, use.variable) - arrays.begin()), byteOffsetOf(use),
       constant(kInt, use.variable->updated.value_or(use.type).bytes()), constant(kInt, isStore ? 1 : 0)}));
}

/// Replaces each store to the arrays by what `make` gives for it.
void replaceStores(Block& body, const Variables& arrays, const std::function<Block(Stmt)>& make) {
  forEachBlock(body, [&](Block& block) {
    for (Stmt& each : std::exchange(block, {}))
      if (each.target && arrays.contains(each.target->variable)) {
        append(block, make(std::move(each)));
      } else {
        block.push_back(std::move(each));
      }
  });
}

void tellOfStores(Kernel& kernel, Block& body, const Variables& arrays) {
  replaceStores(body, arrays,
                [&](Stmt store) { return Block{tellOf(kernel, *store.target, true), std::move(store)}; });
}

/// A store counts as a load too.
void tellOfLoads(Kernel& kernel, Block& body, const Variables& arrays) {
  insertProbes(body, [&](const Expr& each) {
    return arrays.contains(each->variable) ? std::optional(tellOf(kernel, *each, false)) : std::nullopt;
  });
  // Any iteration may be a worker's first, and so make every load that an update of a reduction can.
  const Rewriter asAtStart = [](const Expr& each) {
    const bool isReduced = each->variable != nullptr && each->variable->role == Role::Reduction;
    return isReduced ? identityOf(*each->variable) : each;
  };
  forEachBlock(body, [&](Block& block) {
    for (Stmt& each : block)
      if (each.value) each.value = rewrite(each.value, asAtStart);
  });
}

/// The kernel's iterations, without the calls that they spawn, which store to no array.
Block iterationsOf(const Kernel& kernel, Block body) {
  if (kernel.steals()) rewrite(body, substituting({{kernel.taskKind, constant(kernel.taskKind->type, 0)}}));
  return body;
}

Slice sliceBefore(int purpose, const Block& body, const Variables& told) {
  return {purpose, 0, sliceOf(body, SliceTime::Before, tellsObserver), told};
}

Slice scattersOf(Kernel& kernel, Block body, const Variables& arrays) {
  Variables read = arrays;
  std::erase_if(read, [&](const Variable* each) { return !reads(kernel.body, each); });
  if (!read.empty()) tellOfLoads(kernel, body, read);
  tellOfStores(kernel, body, arrays);
  Slice slice = sliceBefore(XMP_RT_SCATTERS, body, arrays);
  slice.onlyStores = read.empty();
  // Nodes that share a loop must all run it in the same way.
  if (slice.body && (kernel.mayTestUses || !kernel.isDivided)) return slice;
  const std::vector<Access> uses = accessesOf(body);
  const Expr first = std::ranges::find_if(uses, [&](const Access& each) {
                       return each.written && arrays.contains(each.ref->variable);
                     })->ref;
  throw NotAKernel{first->where, fmt::format("two iterations may store to the same element of '{}'",
                                             first->variable->name)};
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
  Variables scattered;
  for (const Variable* array : kernel.withRole(Role::Memory))
    if (array->isScattered) scattered.insert(array);
  const auto needsSlice = [](const Variable* each) { return each->losesOrder || each->spare > 0; };
  std::vector<Slice> slices;
  if (scattered.empty() && std::ranges::none_of(reductions, needsSlice)) return slices;
  Block body = kernel.body;
  const bool areKeysGlobal = markIterations(kernel, body, 0) || !kernel.isDivided;
  if (!scattered.empty()) slices.push_back(scattersOf(kernel, iterationsOf(kernel, body), scattered));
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

Slice doubtsOf(Kernel& kernel, const Variables& arrays) {
  Block body = iterationsOf(kernel, kernel.body);
  tellOfLoads(kernel, body, arrays);
  tellOfStores(kernel, body, arrays);
  markIterations(kernel, body, 0);
  return sliceBefore(XMP_RT_DOUBTS, body, arrays);
}

Slice pivotsOf(Kernel& kernel, const Variables& arrays) {
  Block body = iterationsOf(kernel, kernel.body);
  // It ends at the first change, so it needs none of the stores.
  replaceStores(body, arrays, [&](const Stmt& store) {
    return Block{ifThen(binary(Op::Ne, store.value, store.target), {tellOf(kernel, *store.target, true)})};
  });
  return sliceBefore(XMP_RT_PIVOTS, body, arrays);
}

std::optional<Slice> extentsOf(Kernel& kernel, Variables endless) {
  // A subscript that would wrap below 0 has no bounds either, unless a linear test rules that out.
  const auto isOpaque = [](const Expr& test) {
    return !isStable(test) || mayWrapEarly(test) ||
           anyNode(test, [](const Node& node) { return node.is(Op::Div, Op::Rem); });
  };
  bool hasGuards = false;
  forEachStmt(kernel.body,
              [&](const Stmt& each) { hasGuards |= each.kind == Stmt::Kind::If && isOpaque(each.value); });
  forEachNode(kernel.body,
              [&](const Expr& each) { hasGuards |= each->isLazy() && isOpaque(each->operands[0]); });
  for (const Access& each : hasGuards ? accessesOf(kernel.body) : std::vector<Access>())
    if (!each.ref->operands.empty() && mayWrapEarly(each.ref->operands[0]))
      endless.insert(each.ref->variable);
  std::erase_if(endless, [](const Variable* each) { return !each->isPointer || each->isDistributed; });
  if (endless.empty() || kernel.steals()) return std::nullopt;
  Block body = kernel.body;
  tellOfLoads(kernel, body, endless);
  Slice slice = sliceBefore(XMP_RT_EXTENTS, body, endless);
  return slice.body ? std::optional(std::move(slice)) : std::nullopt;
}

}  // namespace xmp::ir
