#include "schedule/cpu/exact_functions.h"

namespace xmp::ir {
namespace {

bool showsLastBit(const Node& node) {
  return !node.operands.empty() && node.operands[0]->type.isReal() &&
         (node.is(Op::Ceil, Op::Floor, Op::Fmod, Op::Remainder, Op::Rint, Op::Round, Op::Trunc, Op::Eq,
                  Op::Ne) ||
          (node.kind == Kind::Cast && node.type.isInteger()));
}

}  // namespace

std::set<Op> exactFunctionsOf(const Block& body) {
  std::set<Op> names;
  Variables carriers;
  const auto mark = [&](const Expr& expr) {
    if (expr->kind == Kind::Math) names.insert(expr->op);
    if (expr->kind == Kind::Ref && expr->type.isReal()) carriers.insert(expr->variable);
  };
  forEachNode(body, [&](const Expr& expr) {
    if (showsLastBit(*expr)) forEachNode(expr, mark);
  });
  for (size_t known = 0; known != carriers.size();) {
    known = carriers.size();
    forEachStmt(body, [&](const Stmt& statement) {
      if (statement.kind == Stmt::Kind::Assign && carriers.contains(targetOf(statement)->variable))
        forEachNode(statement.value, mark);
    });
  }
  return names;
}

}  // namespace xmp::ir
