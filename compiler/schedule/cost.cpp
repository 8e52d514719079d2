#include "schedule/cost.h"

#include <algorithm>

#include "kernel/build.h"
#include "kernel/math_functions.h"

namespace xmp::ir {
namespace {

constexpr double kTypicalTrips = 100;

double costOf(const Expr& expr) {
  if (!expr || expr->kind == Kind::Constant) return 0;
  if (expr->kind == Kind::Wide) return 1;
  if (expr->kind == Kind::Ref && std::ranges::all_of(expr->operands, isStable))
    return expr->operands.empty() ? 0 : 1;
  double cost = expr->op == "splat" || expr->kind == Kind::Lane ? 0.25 : 1;
  if (expr->op == "sqrt" || expr->op == "/" || expr->op == "%") cost = 8;
  if (expr->kind == Kind::Binary && expr->type.isInteger() && expr->type.isLanes() && cost > 1)
    cost *= kTypicalLanes;
  if (expr->kind == Kind::Math && !findMathFunction(expr->op)->hasVectorForm) cost = 30;
  for (const Expr& operand : expr->operands) cost += costOf(operand);
  return cost;
}

double tripsOf(const Stmt& statement) {
  if (statement.kind == Stmt::Kind::While) return kTypicalTrips;
  if (statement.kind != Stmt::Kind::For) return 1;
  if (statement.to->variable != nullptr && statement.to->variable->role == Role::Builtin)
    return kTypicalLanes;
  const auto known = statement.descending ? std::nullopt : constantOf(trips(statement));
  return known ? std::min(static_cast<double>(*known), kTypicalTrips) : kTypicalTrips;
}

}  // namespace

double estimateCost(const Block& block) {
  double cost = 0;
  for (const Stmt& statement : block) {
    const double otherwise = estimateCost(statement.otherwise);
    const bool isRarelyElse = statement.value && statement.value->op == "all";
    cost += costOf(statement.target) + costOf(statement.value) +
            (tripsOf(statement) * estimateCost(statement.body)) + (isRarelyElse ? otherwise / 4 : otherwise);
  }
  return cost;
}

}  // namespace xmp::ir
