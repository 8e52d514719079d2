#include "schedule/cpu/inner_loops.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"

namespace xmp::ir {
namespace {

/// The next compiler would unroll each short loop whole, however many there are, and its time grows faster
/// than the result.
void limitUnrolling(Block& body) {
  constexpr long kMostUnrolledTrips = 128;
  constexpr long kTripsAlwaysUnrolled = 8;
  constexpr long kMostNodes = 6000;
  std::vector<Stmt*> loops;
  long nodes = 0;
  forEachBlock(body, [&](Block& block) {
    for (Stmt& each : block)
      if (const long count = constantTrips(each).value_or(0); each.unrolling == Stmt::Unrolling::Free &&
                                                              count > kTripsAlwaysUnrolled &&
                                                              count <= kMostUnrolledTrips)
        nodes += count * sizeOf(loops.emplace_back(&each)->body);
  });
  if (nodes > kMostNodes && sizeOf(body) > kMostNodes / 8)
    for (Stmt* loop : loops) loop->unrolling = Stmt::Unrolling::None;
}

/// A sparse row's end is hard to predict, and an unrolled loop has two.
void keepRowsRolled(Block& body) {
  forEachBlock(body, [](Block& block) {
    for (Stmt& each : block)
      if (each.kind == Stmt::Kind::For && !isStable(each.from) && !isStable(each.to) && !hasLoop(each.body))
        each.unrolling = Stmt::Unrolling::None;
  });
}

/// A loop whose index picks from a small array is short, as are the others that end where it does.
void expectShortLoops(Block& body) {
  constexpr long kMostElements = 8;
  std::vector<std::pair<Expr, long>> ends;
  forEachStmt(body, [&](const Stmt& loop) {
    if (loop.kind != Stmt::Kind::For || constantOf(loop.to) || !isInvariant(loop.to)) return;
    for (const Stmt& each : loop.body)
      for (const Expr* expr : each.expressions())
        forEachNode(*expr, [&](const Expr& use) {
          if (use->kind != Kind::Ref || use->viaPointer) return;
          for (size_t axis = 0; axis < std::min(use->operands.size(), use->variable->dimensions.size());
               ++axis) {
            const Expr& extent = use->variable->dimensions[axis].extent;
            if (const long count = extent ? constantOf(extent).value_or(0) : 0;
                count > 0 && count <= kMostElements &&
                same(use->operands[axis], cast(kIndex, ref(loop.variable))))
              ends.emplace_back(loop.to, count);
          }
        });
  });
  forEachBlock(body, [&](Block& block) {
    for (Stmt& each : block)
      for (const auto& [end, count] : ends)
        if (each.kind == Stmt::Kind::For && same(each.to, end))
          each.expectedTrips = static_cast<double>(count);
  });
}

bool sumsNarrowIntegers(const Stmt& loop) {
  const Variables own = declaredBy(loop.body);
  const auto isStep = [&](const Stmt& each) {
    if (each.kind != Stmt::Kind::Assign) return each.kind == Stmt::Kind::Declare;
    return each.target->kind == Kind::Ref && each.target->type.isInteger() && !each.target->type.isLanes() &&
           (own.contains(each.target->variable) ||
            (each.target->variable->role == Role::Local && each.target->operands.empty() &&
             each.value->op == Op::Add && same(each.value->operands[0], each.target)));
  };
  const std::vector<Access> loads = accessesOf(loop.body);
  return !loads.empty() && std::ranges::all_of(loop.body, isStep) &&
         std::ranges::all_of(loads, [&](const Access& each) {
           return each.ref->type.bytes() < 4 && isContiguous(each.ref, loop.variable);
         });
}

}  // namespace

void markInnerLoops(Block& body) {
  limitUnrolling(body);
  keepRowsRolled(body);
  expectShortLoops(body);
}

void markIntegerSums(Block& body) {
  static constexpr long kLanes = 16;
  forEachBlock(body, [](Block& block) {
    for (Stmt& each : block)
      if (each.kind == Stmt::Kind::For && constantOf(each.step) == 1 && !each.expectedTrips &&
          constantTrips(each).value_or(kLanes) >= kLanes && sumsNarrowIntegers(each))
        each.unrolling = Stmt::Unrolling::InSixteenLanes;
  });
}

}  // namespace xmp::ir
