#include "schedule/contraction.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "schedule/cost.h"

namespace xmp::ir {
namespace {

/// Fewer iterations do not repay staging their operands.
constexpr long kFewestTrips = 8;
constexpr size_t kMostCarried = 6;
constexpr size_t kMostOperands = 8;

bool isShared(const Stmt& loop, const Variables& indices) {
  return loop.kind == Stmt::Kind::For && !loop.descending && constantOf(loop.step) == 1 &&
         std::ranges::all_of(std::array{loop.from, loop.to}, [&](const Expr& bound) {
           return isStable(bound) && !dependsOn(bound, indices);
         });
}

/// Whether one of its bounds is linear in an index, and the other does not depend on it.
bool isTriangular(const Stmt& loop, const Variable* index, const Variable* other) {
  if (!isShared(loop, {other}) || dependsOn(loop.from, {index}) == dependsOn(loop.to, {index})) return false;
  const Expr& bound = dependsOn(loop.from, {index}) ? loop.from : loop.to;
  return Polynomial(bound).stride(index) &&
         !anyNode(bound, [](const Node& node) { return node.type.scalar == Scalar::U32; });
}

bool isShort(const Stmt& loop) { return constantOf(trips(loop)).value_or(kFewestTrips) < kFewestTrips; }

/// Makes one loop of those that are each the whole body of the one before.
Stmt collapsed(Kernel& kernel, Stmt loop, Variables indices) {
  indices.insert(loop.variable);
  if (loop.body.size() != 1 || !isShared(loop.body.front(), indices)) return loop;
  Stmt inner = collapsed(kernel, loop.body.front(), indices);
  Variable* both = kernel.add({loop.variable->name, kIndex, Role::Index});
  rewrite(inner.body,
          substituting({{loop.variable, loop.from + binary(Op::Div, ref(both), trips(inner))},
                        {inner.variable, inner.from + binary(Op::Rem, ref(both), trips(inner))}}));
  return forLoop(both, index(0), trips(loop) * trips(inner), index(1), std::move(inner.body));
}

long contiguousIn(const Block& body, const Variable* index) {
  return std::ranges::count_if(accessesOf(body), [&](const Access& access) {
    return access.written && isContiguous(access.ref, index);
  });
}

bool cannotFault(const Contraction& contraction) {
  const Sweep& sweep = contraction.sweep;
  Block body = sweep.loop.body;
  Variable staged{"staged", kInt};
  for (const auto* operands : {&contraction.byRow, &contraction.byColumn})
    replaceOperands(body, *operands,
                    [&](size_t number) { return cast((*operands)[number]->type, ref(&staged)); });
  Variables own = declaredBy(body);
  own.insert(sweep.kept.begin(), sweep.kept.end());
  bool isSafe = !hasLoop(body) && std::ranges::includes(own, changedBy(body));
  own.insert({&staged, contraction.rows.variable, contraction.columns.variable});
  forEachStmt(body, [&](const Stmt& each) { isSafe &= each.kind != Stmt::Kind::Effect; });
  forEachNode(body, [&](const Expr& expr) {
    if (expr->type.isInteger() && expr->is(Op::Div, Op::Rem))
      isSafe &= constantOf(expr->operands[1]).value_or(0) > 0 || !dependsOn(expr, own);
  });
  for (const Access& access : accessesOf(body)) isSafe &= !access.conditional && !dependsOn(access.ref, own);
  forEachNode(body, [&](const Expr& expr) {
    if (expr->kind == Kind::Ref && expr->variable->role != Role::Memory &&
        expr->variable->role != Role::Scratch)
      isSafe &= expr->operands.empty();
  });
  return isSafe;
}

/// Finds the largest parts of a sweep's expressions that one side's reads decide. Packing works those out
/// once.
class OperandFinder {
 public:
  OperandFinder(Contraction& contraction, std::vector<Expr> reads)
      : all_(contraction), reads_(std::move(reads)) {}

  void visit(const Expr& expr) {
    if (!expr) return;
    const bool followsRow = dependsOn(expr, {all_.rows.variable});
    if (followsRow != dependsOn(expr, {all_.columns.variable}) &&
        (isRead(expr) || (expr->type.isReal() && isFormula(expr) && anyNode(expr, [&](const Node& node) {
                            return node.kind == Kind::Ref && !node.operands.empty();
                          })))) {
      std::vector<Expr>& side = followsRow ? all_.byRow : all_.byColumn;
      if (std::ranges::none_of(side, [&](const Expr& known) { return same(known, expr); }))
        side.push_back(expr);
      return;
    }
    for (const Expr& operand : expr->operands) visit(operand);
  }

 private:
  bool isRead(const Expr& expr) const {
    return std::ranges::any_of(reads_, [&](const Expr& read) { return same(read, expr); });
  }
  /// Arithmetic on reals cannot fault, even where the sweep would have skipped it.
  bool isFormula(const Expr& expr) const {
    if (expr->kind == Kind::Ref) return isRead(expr) || (isInvariant(expr) && expr->operands.empty());
    return expr->kind == Kind::Constant ||
           (expr->type.isReal() && expr->kind != Kind::Select &&
            std::ranges::all_of(expr->operands, [&](const Expr& each) { return isFormula(each); }));
  }

  Contraction& all_;
  std::vector<Expr> reads_;
};

}  // namespace

Expr Contraction::sourceOf(const Expr& operand) const {
  if (operand->kind == Kind::Ref) return operand->operands.empty() ? nullptr : operand;
  Expr found;
  for (const Expr& part : operand->operands)
    if (const Expr source = sourceOf(part); source && (!found || !dependsOn(found, {sweep.loop.variable})))
      found = source;
  return found;
}

Sweep sweepAt(const Block& body, Block::const_iterator loop) {
  Sweep sweep{{body.begin(), loop}, *loop, {loop + 1, body.end()}, {}};
  std::erase_if(sweep.before, [&](const Stmt& each) {
    const bool isKept = each.kind == Stmt::Kind::Declare &&
                        (mentions(only(sweep.loop), each.variable) || mentions(sweep.after, each.variable));
    if (isKept) sweep.kept.push_back(each.variable);
    return isKept;
  });
  return sweep;
}

std::optional<Sweep> findSweep(Kernel& kernel, const Block& body, const Variables& indices) {
  const auto heaviest =
      std::ranges::max_element(body, {}, [](const Stmt& each) { return estimateCost(only(each)); });
  if (heaviest == body.end() || !isShared(*heaviest, indices) || escapes(heaviest->body)) return std::nullopt;
  Sweep sweep = sweepAt(body, heaviest);
  sweep.loop = collapsed(kernel, std::move(sweep.loop), indices);
  return isShort(sweep.loop) ? std::nullopt : std::optional(std::move(sweep));
}

std::vector<Expr> operandsOf(const Sweep& sweep, const Block& body) {
  Variables changing = changedBy(body);
  changing.erase(sweep.loop.variable);
  std::vector<Expr> operands;
  for (const Access& access : accessesOf(sweep.loop.body)) {
    const auto holds = [&](const Expr& known) {
      return anyNode(known, [&](const Node& node) { return &node == access.ref.get(); }) ||
             same(known, access.ref);
    };
    if (!access.conditional && access.loops.empty() && !access.ref->variable->updated &&
        !dependsOn(access.ref, changing) && std::ranges::none_of(operands, holds))
      operands.push_back(access.ref);
  }
  return operands;
}

std::optional<Contraction> findContraction(Kernel& kernel, const Stmt& outer, const Stmt& inner) {
  const Variables indices{outer.variable, inner.variable};
  const bool isRectangle = isShared(inner, indices);
  if (!isShared(outer, indices) || isShort(inner) ||
      (!isRectangle && !isTriangular(inner, outer.variable, inner.variable)))
    return std::nullopt;
  std::optional<Sweep> sweep = findSweep(kernel, inner.body, indices);
  bool swaps =
      isRectangle && contiguousIn(inner.body, outer.variable) > contiguousIn(inner.body, inner.variable);
  for (const auto& [row, column] :
       {std::pair(outer.variable, inner.variable), {inner.variable, outer.variable}}) {
    if (sweep || !isRectangle) break;
    sweep = findSweep(kernel, inner.body, {column});
    if (sweep && !isTriangular(sweep->loop, row, column)) sweep.reset();
    swaps = row == inner.variable;
  }
  if (!sweep) return std::nullopt;
  Contraction found{outer, inner, std::move(*sweep), {}, {}, {}};
  found.rows.body = found.columns.body = {};
  if (swaps) std::swap(found.rows, found.columns);

  OperandFinder operands(found, operandsOf(found.sweep, inner.body));
  forEachStmt(found.sweep.loop.body, [&](const Stmt& each) {
    for (const Expr* expr : each.expressions()) operands.visit(*expr);
  });
  for (Variable* variable : found.sweep.kept) {
    if (!variable->dimensions.empty() || variable->type.record != nullptr || variable->type == kTruth)
      return std::nullopt;
    if (mentions(found.sweep.loop.body, variable)) found.carried.push_back(variable);
  }
  const auto isSwept = [&](const Expr& operand) { return dependsOn(operand, {found.sweep.loop.variable}); };
  const bool suits = std::ranges::any_of(found.byRow, isSwept) &&
                     std::ranges::any_of(found.byColumn, isSwept) &&
                     found.byRow.size() + found.byColumn.size() <= kMostOperands && !found.carried.empty() &&
                     found.sweep.kept.size() <= kMostCarried && cannotFault(found);
  return suits ? std::optional(std::move(found)) : std::nullopt;
}

void replaceOperands(Block& block, const std::vector<Expr>& operands,
                     const std::function<Expr(size_t)>& staged) {
  // Outermost first, since one operand may be a subscript of another.
  const std::function<Expr(const Expr&)> replaced = [&](const Expr& expr) {
    if (!expr) return expr;
    const auto found =
        std::ranges::find_if(operands, [&](const Expr& operand) { return same(operand, expr); });
    if (found != operands.end()) return staged(found - operands.begin());
    std::vector<Expr> inner = expr->operands;
    std::ranges::transform(inner, inner.begin(), replaced);
    return withOperands(expr, std::move(inner));
  };
  forEachBlock(block, [&](Block& inner) {
    for (Stmt& statement : inner)
      for (Expr* expr : statement.expressions()) *expr = replaced(*expr);
  });
}

}  // namespace xmp::ir
