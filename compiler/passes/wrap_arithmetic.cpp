#include "ir/build.h"
#include "passes/passes.h"

namespace xmp::ir {

void wrapSignedArithmetic(Block& block, const std::function<bool(const Node&)>& spares) {
  rewrite(block, [&](const Expr& expr) {
    const Type type = expr->type;
    if (!type.isSigned() || type.bytes() < 4 || !expr->is(Op::Add, Op::Sub, Op::Neg, Op::Mul, Op::Shl) ||
        spares(*expr))
      return expr;
    const Type wrapping{type.bytes() == 8 ? Scalar::U64 : Scalar::U32};
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      const bool isWrapped =
          operand->kind == Kind::Cast && operand->operands[0]->type == wrapping && operand->type == type;
      operands.push_back(isWrapped ? operand->operands[0] : cast(wrapping, operand));
    }
    return cast(type, operands.size() == 1 ? unary(Op::Neg, operands[0])
                                           : binary(expr->op, operands[0], operands[1]));
  });
}

}  // namespace xmp::ir
