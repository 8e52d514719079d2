#include "schedule/cpu/flat_loops.h"

#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "schedule/cpu/streams.h"
#include "schedule/footprint/value_ranges.h"

namespace xmp::ir {
namespace {

constexpr long kShortestRow = 16;

/// Null unless the loop has one that is worth a loop over rows. A lone remainder of an offset index wraps at
/// most once.
Expr divisionOfIndex(const Stmt& loop) {
  const Variables changing = changedBy(loop.body);
  Expr found;
  forEachNode(loop.body, [&](const Expr& each) {
    if (found || !each->is(Op::Div, Op::Rem) || !each->type.isInteger() || each->type.bytes() < 4) return;
    const Expr& dividend = each->operands[0];
    const Expr& divisor = each->operands[1];
    const Polynomial sum(dividend);
    const bool isPlain =
        isStable(dividend) && !dependsOn(dividend, changing) && !mayWrapEarly(dividend) &&
        !anyNode(dividend, [](const Node& node) {
          return node.is(Op::Div, Op::Rem) || !node.type.isInteger() ||
                 (node.kind == Kind::Ref && !node.operands.empty()) ||
                 (node.kind == Kind::Cast && node.type.bytes() < node.operands[0]->type.bytes());
        });
    if (isPlain && sum.stride(loop.variable) == 1 && isSafeToEvaluate(divisor) &&
        constantOf(divisor).value_or(kShortestRow) >= kShortestRow &&
        (each->op == Op::Div || sum == Polynomial(ref(loop.variable))))
      found = each;
  });
  return found;
}

/// Replaces a block's last loop by one over rows, whose body ends with the loop over a row.
void cutIntoRows(Kernel& kernel, Block& block, const Expr& division) {
  Stmt loop = std::move(block.back());
  block.pop_back();
  const Expr& dividend = division->operands[0];
  const Expr& divisor = division->operands[1];
  // Within a row they are as fixed as an outer loop's index.
  const auto fix = [&](Block& out, const char* name, const Expr& value) {
    Variable* made = kernel.add({name, value->type, Role::Index});
    append(out, {declare(made), assign(ref(made), value)});
    return ref(made);
  };
  const Expr next = define(kernel, block, "next_row", cast(kIndex, loop.from));
  const Expr end = loop.to;
  Block row;
  loop.from = fix(row, "row_start", next);
  const Expr first = rewrite(dividend, substituting({{loop.variable, loop.from}}));
  // The loop may test its divisor first, or never reach the division.
  const Expr wide = division->type.isSigned() ? cast(kIndex, first) : first;
  const Expr by = cast(wide->type, divisor);
  const Expr quotient =
      fix(row, "row",
          cast(division->type, binary(Op::Div, wide, select(cast(kTruth, by), by, constant(by->type, 1)))));
  const Expr isRegular = binary(Op::And, less(index(-1), first), less(index(0), divisor));
  const auto restOf = [&](const Expr& value) {
    return binary(Op::Sub, value, binary(Op::Mul, quotient, divisor));
  };
  loop.to = fix(row, "row_end", least(end, loop.from + select(isRegular, divisor - restOf(first), index(1))));
  rewrite(loop.body, [&](const Expr& each) {
    if (!each->is(Op::Div, Op::Rem) || !std::ranges::equal(each->operands, division->operands, same))
      return each;
    return each->op == Op::Div ? quotient : restOf(dividend);
  });
  row.push_back(assign(next, loop.to));
  row.push_back(std::move(loop));
  block.push_back(whileLoop(less(next, end), std::move(row)));
  block.back().expectedTrips = 1;
}

}  // namespace

const Stmt* unflatten(Kernel& kernel, Block& body) {
  constexpr int kMostDivisors = 3;
  if (nestOf(body).size() != 1 || constantOf(body.front().step) != 1 || kernel.steals() || kernel.wraps)
    return nullptr;
  Block* block = &body;
  for (int count = 0; count < kMostDivisors; ++count) {
    const Expr division = divisionOfIndex(block->back());
    if (!division) break;
    cutIntoRows(kernel, *block, division);
    block = &block->back().body;
  }
  return block != &body ? &block->back() : nullptr;
}

void collapse(Kernel& kernel, Block& body) {
  const std::vector<Stmt*> nest = nestOf(body);
  if (nest.size() < 2 || kernel.steals() || kernel.wraps) return;
  Stmt& outer = *nest[nest.size() - 2];
  const Stmt& inner = *nest.back();
  if (constantOf(outer.step) != 1 || constantOf(inner.step) != 1 || constantOf(inner.from) != 0 ||
      !isSafeToEvaluate(inner.to) || hasLoop(inner.body) ||
      constantTrips(inner).value_or(0) >= kShortestRow ||
      (!constantTrips(inner) && readsSharedByRows(inner, outer.variable) > 0))
    return;
  Variable* both = kernel.add({outer.variable->name + "_" + inner.variable->name, kIndex, Role::Index});
  const Variables indices{outer.variable, inner.variable};
  Block joined = inner.body;
  rewrite(joined, [&](const Expr& use) {
    if (use->kind != Kind::Ref || use->variable->role != Role::Memory || !use->fields.empty() ||
        !dependsOn(use, indices) || anyNode(use, [](const Node& node) {
          return node.type.scalar == Scalar::U32 && node.kind != Kind::Ref;
        }))
      return use;
    const Polynomial place(byteOffsetOf(*use));
    const std::optional<Polynomial> down = place.slope(outer.variable);
    const std::optional<Polynomial> along = place.slope(inner.variable);
    if (!down || !along || *down != *along * Polynomial(inner.to)) return use;
    std::vector<Expr> subscripts = use->operands;
    for (Expr& each : subscripts) {
      const Polynomial whole(each);
      each = (whole - (whole.slope(outer.variable).value_or(0) * Polynomial(ref(outer.variable))) +
              (whole.slope(inner.variable).value_or(0) *
               (Polynomial(ref(both)) - Polynomial(ref(inner.variable)))))
                 .toExpr();
    }
    return withOperands(use, std::move(subscripts));
  });
  if (mentions(joined, outer.variable) || mentions(joined, inner.variable)) return;
  const Expr length = most(inner.to, index(0));
  outer = forLoop(both, outer.from * length, outer.to * length, index(1), std::move(joined));
  outer.independent = true;
}

}  // namespace xmp::ir
