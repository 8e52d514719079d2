#include <fmt/core.h>

#include <algorithm>

#include "ir/build.h"
#include "ir/reductions.h"
#include "passes/passes.h"
#include "passes/probes.h"
#include "passes/update_forms.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

/// Follows a reduction variable's value through the locals that carry it, as when an inlined
/// function such as max(a, b) makes the update, and checks where that value ends up.
class ReductionCheck {
 public:
  ReductionCheck(const Block& body, const Variable* variable) : variable_(variable), carriers_{variable} {
    for (size_t known = 0; known != carriers_.size();) {
      known = carriers_.size();
      spread(body, false);
    }
  }

  /// `guard` is the use in the test, if any, that decides whether the block runs.
  void check(const Block& block, const Expr& guard) const {
    for (const Stmt& statement : block) {
      const Expr use = firstUse(statement);
      if (statement.kind == Assign) {
        checkAssignment(statement, use, guard);
      } else if (use && !guard && (statement.kind != If || !allowsTests() || escapes(only(statement)))) {
        throw misread(use);
      }
      check(statement.body, guard ? guard : use);
      check(statement.otherwise, guard ? guard : use);
    }
  }

  const Variables& carriers() const { return carriers_; }

 private:
  void spread(const Block& block, bool guarded) {
    for (const Stmt& statement : block) {
      const bool carries = guarded || firstUse(statement);
      if (carries && statement.kind == Assign && statement.target->variable->role == Role::Local)
        carriers_.insert(statement.target->variable);
      spread(statement.body, carries);
      spread(statement.otherwise, carries);
    }
  }

  Expr firstUse(const Stmt& statement) const {
    const std::vector<Expr> all = readsOf(statement);
    const auto use =
        std::ranges::find_if(all, [&](const Expr& read) { return carriers_.contains(read->variable); });
    return use == all.end() ? nullptr : *use;
  }

  bool allowsTests() const { return isIdempotent(variable_->op); }

  UserError misread(const Expr& use) const {
    return {use->where,
            fmt::format("the reduction variable '{}' may be read only in its own update", variable_->name)};
  }

  void checkAssignment(const Stmt& statement, const Expr& use, const Expr& guard) const {
    const Variable* target = statement.target->variable;
    if (!carriers_.contains(target)) {
      if (use || guard) throw misread(use ? use : guard);
      return;
    }
    if (allowsTests() || (target != variable_ && !use)) return;
    // A product with 0 has been folded, and leaves 0 in any order.
    if (variable_->op == XMP_RT_PRODUCT && variable_->type.isInteger() && constantOf(statement.value) == 0)
      return;
    if (!isUpdate(statement.value, statement.target))
      throw target != variable_ ? misread(use) : wrongOperator(*variable_, statement.where);
  }

  /// Whether `value` is the target's old value combined with others by an operator that allows no tests.
  bool isUpdate(const Expr& value, const Expr& target) const {
    const auto carries = [&](const Expr& expr) { return dependsOn(expr, carriers_); };
    const auto& operands = value->operands;
    switch (value->kind) {
      case Kind::Ref:
        return value->variable == variable_ && target->variable == variable_ ? same(value, target)
                                                                             : carries(value);
      case Kind::Cast: return isUpdate(operands[0], target);
      case Kind::Select:
        return !carries(operands[0]) && isUpdate(operands[1], target) && isUpdate(operands[2], target);
      case Kind::Binary:
      case Kind::Math:
        if (value->op == Op::Fma)
          return variable_->op == XMP_RT_SUM && !carries(operands[0]) && !carries(operands[1]) &&
                 isUpdate(operands[2], target);
        if (!combines(value->op) || carries(operands[0]) == carries(operands[1])) return false;
        return carries(operands[0])
                   ? isUpdate(operands[0], target)
                   : value->op != Op::Sub && value->op != Op::Div && isUpdate(operands[1], target);
      default: return false;
    }
  }

  bool combines(Op op) const {
    const Op own = opOf(variable_->op);
    return op == own || (own == Op::Add && op == Op::Sub) ||
           (own == Op::Mul && op == Op::Div && variable_->type.isReal());
  }

  const Variable* variable_;
  Variables carriers_;
};

/// Has the kernel note whether it compares a reduction with a NaN.
void probeForNan(Kernel& kernel, const Variables& carriers) {
  if (kernel.metNan == nullptr)
    kernel.metNan = kernel.add({.name = "met_nan", .type = kInt, .role = Role::Reduction, .op = XMP_RT_MAX});
  const Expr flag = ref(kernel.metNan);
  const auto carries = [&](const Expr& side) { return dependsOn(side, carriers); };
  insertProbes(kernel.body, [&](const Expr& test) -> std::optional<Stmt> {
    if (!isComparison(test->op) || !test->operands[0]->type.isReal() || !carries(test)) return std::nullopt;
    const bool bothCarry = std::ranges::all_of(test->operands, carries);
    Expr value = flag;
    for (const Expr& side : test->operands)
      if (bothCarry || !carries(side)) value = select(binary(Op::Ne, side, side), constant(kInt, 1), value);
    return assign(flag, value);
  });
}

}  // namespace

void checkReductions(Kernel& kernel) {
  for (Variable* variable : kernel.withRole(Role::Reduction)) {
    const ReductionCheck uses(kernel.body, variable);
    uses.check(kernel.body, nullptr);
    checkUpdateForms(kernel, *variable, uses.carriers());
    if (variable->losesOrder) probeForNan(kernel, uses.carriers());
  }
}

}  // namespace xmp::ir
