#include "ir/polynomial.h"
#include "lower/body/body.h"

namespace xmp {
namespace {

bool mayBeOneObject(const ir::Node& write, const ir::Node& read) {
  const auto areApart = [](const auto& pair) {
    const auto& [one, other] = pair;
    return ir::isStable(one) && (ir::Polynomial(one) - ir::Polynomial(other)).constant().value_or(0) != 0;
  };
  return write.variable == read.variable && write.fields == read.fields &&
         (write.viaPointer || read.viaPointer ||
          llvm::none_of(llvm::zip(write.operands, read.operands), areApart));
}

bool mayOverlap(const ir::Variable& one, const ir::Variable& other) {
  return one.role == ir::Role::Memory && other.role == ir::Role::Memory && (one.isPointer || other.isPointer);
}

}  // namespace

void BodyLowering::fixAsOf(size_t position, std::span<ir::Expr> values, bool isSequenced, Location where) {
  std::vector<ir::Expr> writes;
  ir::forEachStmt(ir::Statements(*builder_.out).subspan(position), [&](const ir::Stmt& each) {
    if (each.kind == ir::Stmt::Kind::Assign) writes.push_back(each.target);
  });
  if (writes.empty()) return;
  ir::Block copies;
  for (ir::Expr& value : values) {
    const bool changes = ir::anyNode(value, [&](const ir::Node& read) {
      return read.kind == ir::Kind::Ref && llvm::any_of(writes, [&](const ir::Expr& write) {
               if (!mayBeOneObject(*write, read)) return mayOverlap(*write->variable, *read.variable);
               if (isSequenced) return true;
               throw NotAKernel{where,
                                fmt::format("one operand changes '{}' and another reads it, in an order that "
                                            "the language leaves open",
                                            read.variable->name)};
             });
    });
    if (changes) value = refTo({ir::define(kernel_, copies, "value", value)->variable}, where);
  }
  builder_.out->insert(builder_.out->begin() + static_cast<long>(position), copies.begin(), copies.end());
}

void BodyLowering::inCallOrder(const clang::Expr* call, std::vector<std::function<void()>> steps) const {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(call);
  const auto* overloaded = dyn_cast<clang::CXXOperatorCallExpr>(call);
  const clang::OverloadedOperatorKind op = overloaded != nullptr ? overloaded->getOperator() : clang::OO_None;
  const bool isOrdered = llvm::is_contained({clang::OO_LessLess, clang::OO_GreaterGreater, clang::OO_AmpAmp,
                                             clang::OO_PipePipe, clang::OO_Comma, clang::OO_ArrowStar},
                                            op) ||
                         (op == clang::OO_Subscript && hasStrictOrder()) ||
                         (made != nullptr && made->isListInitialization());
  const bool assigns = overloaded != nullptr && overloaded->isAssignmentOp();
  const bool startsWithObject =
      Arguments(call).object != nullptr && (op == clang::OO_None || op == clang::OO_Call);
  // gcc takes the last argument first.
  if (assigns || (!isOrdered && !choices_.hostIsClang))
    std::reverse(steps.begin() + (startsWithObject ? 1 : 0), steps.end());
  for (const auto& step : steps) step();
}

std::vector<ir::Expr> BodyLowering::argumentValues(const clang::CallExpr* call) {
  std::vector<ir::Expr> values(call->getNumArgs());
  std::vector<std::pair<size_t, ir::Expr*>> positions;
  std::vector<std::function<void()>> steps;
  for (unsigned number = 0; number < values.size(); ++number)
    steps.emplace_back([&, number] {
      values[number] = value(call->getArg(number));
      positions.emplace_back(builder_.out->size(), &values[number]);
    });
  inCallOrder(call, std::move(steps));
  for (const auto& [position, each] : llvm::reverse(positions)) fixAsOf(position, {each, 1}, true, at(call));
  return values;
}

std::pair<ir::Expr, ir::Expr> BodyLowering::operandValues(const clang::BinaryOperator* binary) {
  // gcc turns `-a + b` into `b - a`.
  const auto* negation = dyn_cast<clang::UnaryOperator>(binary->getLHS()->IgnoreParens());
  const bool swaps = binary->getOpcode() == clang::BO_Add && negation != nullptr &&
                     negation->getOpcode() == clang::UO_Minus && !choices_.hostIsClang &&
                     negation->HasSideEffects(context_) && binary->getRHS()->HasSideEffects(context_);
  ir::Expr first = value(swaps ? binary->getRHS() : binary->getLHS());
  const size_t position = builder_.out->size();
  const ir::Expr second = value(swaps ? binary->getLHS() : binary->getRHS());
  fixAsOf(position, {&first, 1}, binary->isShiftOp() && hasStrictOrder(), at(binary));
  return swaps ? std::pair(second, first) : std::pair(first, second);
}

Place BodyLowering::assignmentTarget(const clang::BinaryOperator* assignment,
                                     const std::function<void()>& right, std::vector<ir::Expr>& values) {
  const auto* call = dyn_cast<clang::CallExpr>(unwrapped(assignment->getRHS()));
  Place target;
  size_t position = 0;
  // gcc finds the target of a call's result between the arguments and the call. It does so in C++17 too,
  // against the standard, unless the target has side effects.
  const bool isInlined = call != nullptr && calleeOf(call) != nullptr && calleeOf(call)->hasBody() &&
                         call->getBuiltinCallee() == 0;
  if (isInlined && !assignment->isCompoundAssignmentOp() && !choices_.hostIsClang &&
      !(hasStrictOrder() && assignment->getLHS()->HasSideEffects(context_))) {
    bool isFound = false;
    beforeBody_[call] = [&] {
      target = place(assignment->getLHS());
      position = builder_.out->size();
      isFound = true;
    };
    right();
    beforeBody_.erase(call);
    if (!isFound) return place(assignment->getLHS());
    fixAsOf(position, target.subscripts, true, at(assignment));
    return target;
  }
  right();
  position = builder_.out->size();
  target = place(assignment->getLHS());
  fixAsOf(position, values, hasStrictOrder(), at(assignment));
  return target;
}

}  // namespace xmp
