#include "schedule/cost.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"

namespace xmp::ir {
namespace {

constexpr double kTypicalTrips = 100;
/// Of a loop whose bounds are data, as over a sparse row.
constexpr double kTypicalStoredTrips = 24;
constexpr double kDivisionCost = 8;
constexpr double kCallCost = 40;
constexpr double kBranchCost = 3;
/// What could run while one addition of reals waits for the one before.
constexpr double kLatency = 6;

double ownCostOf(const Node& node) {
  const bool isLanes = node.type.isLanes();
  if (node.kind == Kind::Lane) return 0.75;
  if (node.op == Op::Splat) return 0.25;
  if (isLanes && infoOf(node.op).lanes == InLanes::Library) return 2 * kCallCost;
  if (node.op == Op::Transpose) return 4 * static_cast<double>(constantOf(node.operands.back()).value_or(32));
  if (node.op == Op::LaneQuotient && node.type.bytes() == 8) return kTypicalLanes * kDivisionCost;
  if (node.is(Op::Sqrt, Op::Div, Op::Rem, Op::LaneQuotient, Op::LaneRemainder, Op::Remainder))
    return isLanes ? 2 * kDivisionCost : kDivisionCost;
  if (node.kind == Kind::Math && infoOf(node.op).lanes != InLanes::Builtin) return kCallCost;
  return node.kind == Kind::Intrinsic && node.op != Op::Ascending ? 3 : 1;
}

double costOf(const Expr& expr) {
  if (!expr || expr->kind == Kind::Constant) return 0;
  if (expr->kind == Kind::Wide) return 1;
  // The next compiler moves a choice among values from outside the loop out of it.
  if (!expr->type.isLanes() && isInvariant(expr) &&
      anyNode(expr, [](const Node& node) { return node.kind == Kind::Select; }))
    return 0;
  if (expr->kind == Kind::Ref && std::ranges::all_of(expr->operands, isStable))
    return expr->operands.empty() ? 0 : 1;
  double cost = ownCostOf(*expr);
  for (const Expr& operand : expr->operands) cost += costOf(operand);
  return cost;
}

bool isCarriedBy(const Stmt& loop, const Variable* variable) {
  return variable->role == Role::Local && !declaredBy(only(loop)).contains(variable);
}

double bodyCostOf(const Stmt& statement) {
  const double cost = estimateCost(statement.body);
  const bool waits =
      statement.kind == Stmt::Kind::For && cost < kLatency && !statement.independent &&
      std::ranges::any_of(
          changedBy(statement.body),
          [&](const Variable* variable) {
            return variable->type.isReal() && !variable->type.isLanes() && isCarriedBy(statement, variable);
          });
  return waits ? kLatency : cost;
}

}  // namespace

bool isLaneLoop(const Stmt& loop) {
  return loop.kind == Stmt::Kind::For && loop.to->variable != nullptr &&
         loop.to->variable->role == Role::Builtin;
}

double expectedTripsOf(const Stmt& statement) {
  if (statement.expectedTrips) return *statement.expectedTrips;
  if (statement.kind == Stmt::Kind::While) return kTypicalTrips;
  if (statement.kind != Stmt::Kind::For) return 1;
  if (isLaneLoop(statement)) return kTypicalLanes;
  if (!isStable(statement.to)) return kTypicalStoredTrips;
  const auto known = constantTrips(statement);
  return known ? std::min(static_cast<double>(*known), kTypicalTrips) : kTypicalTrips;
}

long carriedValues(Statements statements) {
  long most = 0;
  forEachStmt(statements, [&](const Stmt& loop) {
    if (loop.kind != Stmt::Kind::For) return;
    most = std::max<long>(most, std::ranges::count_if(changedBy(loop.body), [&](const Variable* variable) {
                            return isCarriedBy(loop, variable);
                          }));
  });
  return most;
}

double estimateCost(Statements statements) {
  double cost = 0;
  for (const Stmt& statement : statements) {
    const double otherwise = estimateCost(statement.otherwise);
    const bool isRarelyElse = statement.value && statement.value->op == Op::Consecutive;
    const double tests = statement.kind == Stmt::Kind::While ? expectedTripsOf(statement) : 1;
    cost += costOf(statement.target) + (tests * costOf(statement.value)) +
            (statement.kind == Stmt::Kind::If ? kBranchCost : 0) +
            (expectedTripsOf(statement) * bodyCostOf(statement)) + (isRarelyElse ? otherwise / 8 : otherwise);
  }
  return cost;
}

bool isBoundByMemory(const Block& block) {
  constexpr double kMostCostPerAccess = 8;
  return estimateCost(block) <= kMostCostPerAccess * static_cast<double>(accessesOf(block).size());
}

}  // namespace xmp::ir
