#include "ir/ir.h"

namespace xmp::ir {

bool Type::isSigned() const {
  return scalar == Scalar::I8 || scalar == Scalar::I16 || scalar == Scalar::I32 || scalar == Scalar::I64;
}

long Type::bytes() const {
  constexpr std::array kBytes{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 16};
  return record != nullptr ? record->bytes : kBytes[static_cast<size_t>(scalar)];
}

bool Kernel::isTask(const Stmt& statement) const {
  return steals() && statement.kind == Stmt::Kind::If && statement.value->op == Op::Eq &&
         statement.value->operands[0]->variable == taskKind;
}

std::vector<Variable*> Kernel::withRole(Role role) {
  std::vector<Variable*> found;
  for (Variable& variable : variables)
    if (variable.role == role) found.push_back(&variable);
  return found;
}

}  // namespace xmp::ir
