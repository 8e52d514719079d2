#include "kernel/build.h"
#include "kernel/passes.h"

namespace xmp::ir {

void wrapSignedArithmetic(Block& block, const std::function<bool(const Node&)>& spares) {
  static const std::set<std::string> kOverflowing{"+", "-", "*", "<<"};
  rewrite(block, [&](const Expr& expr) {
    const Type type = expr->type;
    if (!type.isSigned() || type.bytes() < 4 || !kOverflowing.contains(expr->op) || spares(*expr))
      return expr;
    const Type wrapping{type.bytes() == 8 ? Scalar::U64 : Scalar::U32};
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      const bool isWrapped =
          operand->kind == Kind::Cast && operand->operands[0]->type == wrapping && operand->type == type;
      operands.push_back(isWrapped ? operand->operands[0] : cast(wrapping, operand));
    }
    return cast(type,
                operands.size() == 1 ? unary("-", operands[0]) : binary(expr->op, operands[0], operands[1]));
  });
}

}  // namespace xmp::ir
