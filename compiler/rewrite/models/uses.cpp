#include "rewrite/models/uses.h"

#include "frontend/standard_types.h"
#include "sema/update.h"
#include "support/reductions.h"

namespace xmp::models {
namespace {

using clang::Expr;
using clang::Stmt;
using clang::VarDecl;

/// The name that holderOf() finds.
const Expr* holderNameOf(const Expr* expr) {
  expr = expr->IgnoreParenImpCasts();
  const Expr* whole = takenFrom(expr);
  if (whole == nullptr) return isa<clang::DeclRefExpr>(expr) ? expr : nullptr;
  return whole->getType()->isPointerType() ? nullptr : holderNameOf(whole);
}

/// Follows the paths through some code, and notes whether one reads a scalar that it has not assigned.
class FirstReads {
 public:
  explicit FirstReads(const VarDecl* variable) : variable_(variable) {}

  /// Returns whether it is assigned after the code, given that of before.
  bool visit(const Stmt* code, bool isAssigned) {
    if (code == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(code)) return isAssigned;
    if (isa<clang::DeclRefExpr>(code)) isFound |= !isAssigned && variableOf(code) == variable_;
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(code)) {
      if (binary->getOpcode() == clang::BO_Assign &&
          isa<clang::DeclRefExpr>(binary->getLHS()->IgnoreParens()) &&
          variableOf(binary->getLHS()) == variable_) {
        visit(binary->getRHS(), isAssigned);
        return true;
      }
      if (binary->isLogicalOp())
        return choose(visit(binary->getLHS(), isAssigned), binary->getRHS(), nullptr);
    }
    if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(code);
        call != nullptr && call->getOperator() == clang::OO_Equal &&
        variableOf(call->getArg(0)) == variable_ &&
        (call->getDirectCallee()->isTrivial() || standardName(call->getArg(0)->getType()) == "complex")) {
      visit(call->getArg(1), isAssigned);
      return true;
    }
    if (const auto* choice = dyn_cast<clang::AbstractConditionalOperator>(code);
        isa_and_nonnull<clang::ConditionalOperator>(choice))
      return choose(visit(choice->getCond(), isAssigned), choice->getTrueExpr(), choice->getFalseExpr());
    if (const auto* choice = dyn_cast<clang::IfStmt>(code)) {
      isAssigned = visit(choice->getConditionVariableDeclStmt(), visit(choice->getInit(), isAssigned));
      return choose(visit(choice->getCond(), isAssigned), choice->getThen(), choice->getElse());
    }
    if (const auto* loop = dyn_cast<clang::ForStmt>(code)) {
      isAssigned = visit(loop->getCond(), visit(loop->getInit(), isAssigned));
      choose(isAssigned, loop->getBody(), loop->getInc());
      return isAssigned;
    }
    // Control may come to a label from anywhere, and to a case from its `switch`.
    if (isa<clang::LabelStmt>(code)) isAssigned = false;
    if (isa<clang::SwitchCase>(code)) isAssigned = atSwitch_;
    const bool outerSwitch = std::exchange(atSwitch_, isa<clang::SwitchStmt>(code) ? isAssigned : atSwitch_);
    bool after = isAssigned;
    for (const Stmt* part : partsOf(code)) after = visit(part, after);
    atSwitch_ = outerSwitch;
    const bool maySkip =
        isLoop(code) || isa<clang::SwitchStmt, clang::CXXTryStmt, clang::BinaryConditionalOperator>(code);
    return maySkip ? isAssigned && after : after;
  }

  bool isFound = false;

 private:
  bool choose(bool isAssigned, const Stmt* one, const Stmt* other) {
    const bool first = visit(one, isAssigned);
    return visit(other, isAssigned) && first;
  }

  const VarDecl* variable_;
  bool atSwitch_ = false;
};

/// Calls `visit` with the statements in some code, whose values nothing uses, until it returns true for one
/// around them.
void forEachStatement(const Stmt* code, const std::function<bool(const Stmt*)>& visit) {
  if (code == nullptr || (!isa<clang::CompoundStmt>(code) && visit(code)) ||
      isa<Expr, clang::DeclStmt, clang::ReturnStmt>(code))
    return;
  if (const auto* choice = dyn_cast<clang::IfStmt>(code)) {
    forEachStatement(choice->getThen(), visit);
    forEachStatement(choice->getElse(), visit);
  } else if (const auto* loop = dyn_cast<clang::DoStmt>(code)) {
    forEachStatement(loop->getBody(), visit);
  } else if (const auto parts = partsOf(code); !parts.empty()) {
    for (const Stmt* part :
         llvm::ArrayRef(parts).take_back(isa<clang::CompoundStmt>(code) ? parts.size() : 1))
      forEachStatement(part, visit);
  }
}

/// The operator of a chain such as `a + x - b`, in which `total` is a term that is not subtracted. Else
/// empty.
llvm::StringRef chainOperatorOf(const clang::ASTContext& context, const Expr* chain, const Expr* total) {
  const auto* binary = dyn_cast<clang::BinaryOperator>(chain->IgnoreParenImpCasts());
  if (binary == nullptr ||
      !llvm::is_contained({"+", "-", "*", "&", "|", "^", "&&", "||"}, binary->getOpcodeStr()))
    return "";
  const llvm::StringRef op = binary->isAdditiveOp() ? "+" : binary->getOpcodeStr();
  const auto holds = [&](const Expr* side) {
    return isSameObject(context, side, total) || chainOperatorOf(context, side, total) == op;
  };
  // What `&&` skips depends on the total.
  const bool isSkipped = binary->isLogicalOp() && binary->HasSideEffects(context);
  return !isSkipped && (holds(binary->getLHS()) ||
                        (binary->getOpcode() != clang::BO_Sub && holds(binary->getRHS())))
             ? op
             : "";
}

/// Its operator, if a statement updates a variable or an element of it, and does not otherwise use it.
llvm::StringRef updateOperatorOf(const clang::ASTContext& context, const Stmt* statement,
                                 const VarDecl* variable) {
  const auto suits = [&](const Expr* target, const Expr* operand) {
    const clang::QualType type = target->getType();
    return holderOf(target) == variable && countMentions(target, variable) == 1 && type->isRealType() &&
           !type->isEnumeralType() &&
           !contains(target,
                     [&](const Stmt* part) {
                       return isa<clang::MemberExpr>(part) && holderOf(llvm::cast<Expr>(part)) == variable;
                     }) &&
           (!type->isIntegerType() || operand == nullptr ||
            operand->IgnoreParenImpCasts()->getType()->isIntegerType());
  };
  if (const std::optional<Update> update = plainUpdateOf(context, statement))
    return update->captured == nullptr && suits(update->target, update->operand) &&
                   !mentions(update->operand, variable) &&
                   (!update->target->getType()->isBooleanType() || isIdempotent(update->op))
               ? llvm::StringRef(spellingOf(update->op)).ltrim('f')
               : "";
  const auto* assignment = dyn_cast<clang::BinaryOperator>(statement);
  if (assignment == nullptr || assignment->getOpcode() != clang::BO_Assign ||
      countMentions(assignment, variable) != 2 || !suits(assignment->getLHS(), assignment->getRHS()))
    return "";
  const llvm::StringRef op = chainOperatorOf(context, assignment->getRHS(), assignment->getLHS());
  return op.size() == 2 || !assignment->getType()->isBooleanType() ? op : "";
}

}  // namespace

bool isOnlyAdded(const clang::ASTContext& context, const Stmt* code, const VarDecl* total, const Stmt* loop) {
  if (code == nullptr || !mentions(code, total) || isa<clang::DeclRefExpr>(code)) return true;
  const auto isFixed = [&](const Stmt* factor) {
    return !contains(factor, [&](const Stmt* each) {
      return isa<clang::DeclRefExpr>(each) && variableOf(each) != nullptr && assigns(loop, variableOf(each));
    });
  };
  const auto* binary = dyn_cast<clang::BinaryOperator>(code);
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(code);
  const clang::OverloadedOperatorKind op =
      call != nullptr     ? call->getOperator()
      : binary != nullptr ? clang::BinaryOperator::getOverloadedOperator(binary->getOpcode())
                          : clang::OO_None;
  bool isLinear = llvm::is_contained(
      {clang::OO_Plus, clang::OO_Minus, clang::OO_PlusEqual, clang::OO_MinusEqual, clang::OO_Subscript}, op);
  // A sum may be spelled out, as in `all = all + part`.
  if (op == clang::OO_Equal) {
    const Expr* target = call != nullptr ? call->getArg(0) : binary->getLHS();
    isLinear = holderOf(target) == total || contains(partsOf(code).back(), [&](const Stmt* each) {
                 return isa<Expr>(each) && isSameObject(context, llvm::cast<Expr>(each), target);
               });
  }
  if (binary != nullptr && op == clang::OO_Star)
    isLinear = isFixed(binary->getLHS()) || isFixed(binary->getRHS());
  if (binary != nullptr && op == clang::OO_Slash)
    isLinear = isFixed(binary->getRHS()) && !binary->getType()->isIntegerType();
  if (const auto* choice = dyn_cast<clang::IfStmt>(code)) isLinear = !mentions(choice->getCond(), total);
  const auto* member = dyn_cast<clang::CXXMemberCallExpr>(code);
  isLinear |= isa<clang::CompoundStmt, clang::ForStmt, clang::CastExpr, clang::ParenExpr, clang::FullExpr,
                  clang::MaterializeTemporaryExpr, clang::CXXConstructExpr, clang::MemberExpr,
                  clang::ArraySubscriptExpr>(code) ||
              (member != nullptr && member->getNumArgs() == 0);
  return isLinear && llvm::all_of(partsOf(code),
                                  [&](const Stmt* part) { return isOnlyAdded(context, part, total, loop); });
}

std::vector<const VarDecl*> outerVariablesOf(const clang::ASTContext& context, const Stmt* code) {
  std::vector<const VarDecl*> found;
  std::set<const VarDecl*> seen{nullptr};
  forEach<clang::DeclRefExpr>(code, [&](const clang::DeclRefExpr* name) {
    const VarDecl* variable = variableOf(name);
    if (seen.insert(variable).second && !variable->isImplicit() && !isWithin(context, at(variable), code))
      found.push_back(variable);
  });
  return found;
}

const Expr* findName(const clang::ASTContext& context, const Stmt* code, const std::string& name) {
  const Expr* found = nullptr;
  contains(code, [&](const Stmt* each) {
    const auto* member = dyn_cast<clang::MemberExpr>(each);
    if (!isa<clang::DeclRefExpr>(each) &&
        (member == nullptr || !isa<clang::CXXThisExpr>(member->getBase()->IgnoreParenImpCasts())))
      return false;
    const clang::ValueDecl* declaration = declarationOf(llvm::cast<Expr>(each));
    if (identifierOf(declaration) == name && !isWithin(context, at(declaration), code))
      found = llvm::cast<Expr>(each);
    return found != nullptr;
  });
  return found;
}

long countMentions(const Stmt* code, const VarDecl* variable) {
  long count = 0;
  forEach<clang::DeclRefExpr>(
      code, [&](const clang::DeclRefExpr* name) { count += variableOf(name) == variable ? 1 : 0; });
  return count;
}

const VarDecl* holderOf(const Expr* expr) {
  return expr != nullptr ? variableOf(holderNameOf(expr)) : nullptr;
}

bool mayWrite(const Stmt* code, const VarDecl* variable) {
  if (variable->getASTContext()
          .getBaseElementType(variable->getType().getNonReferenceType())
          .isConstQualified())
    return false;
  std::set<const Expr*> reads;
  forEach<Expr>(code, [&](const Expr* each) {
    if (isa<clang::UnaryExprOrTypeTraitExpr>(each))
      forEach<Expr>(each, [&](const Expr* part) { reads.insert(part); });
    const auto* cast = dyn_cast<clang::ImplicitCastExpr>(each);
    if (cast == nullptr) return;
    const clang::QualType reached = cast->isPRValue() ? cast->getType()->getPointeeType() : cast->getType();
    const Expr* operand = cast->getSubExpr()->IgnoreParenImpCasts();
    if (const auto* address = dyn_cast<clang::UnaryOperator>(operand);
        address != nullptr && address->getOpcode() == clang::UO_AddrOf)
      operand = address->getSubExpr();
    if (cast->getCastKind() == clang::CK_LValueToRValue || (!reached.isNull() && reached.isConstQualified()))
      reads.insert(holderNameOf(operand));
  });
  return contains(code, [&](const Stmt* each) {
    return isa<clang::DeclRefExpr>(each) && variableOf(each) == variable &&
           !reads.contains(llvm::cast<Expr>(each));
  });
}

bool assigns(const Stmt* code, const VarDecl* variable) {
  return contains(code, [&](const Stmt* each) { return holderOf(assignedBy(each)) == variable; });
}

bool readsFirst(const Stmt* code, const VarDecl* variable) {
  FirstReads reads(variable);
  reads.visit(code, false);
  return reads.isFound;
}

std::string reductionOperatorOf(const clang::ASTContext& context, const Stmt* code, const VarDecl* variable) {
  std::set<std::string> operators;
  long mentioned = 0;
  forEachStatement(code, [&](const Stmt* each) {
    const llvm::StringRef op = mentions(each, variable) ? updateOperatorOf(context, each, variable) : "";
    if (op.empty()) return false;
    operators.insert(op.str());
    mentioned += countMentions(each, variable);
    return true;
  });
  return operators.size() == 1 && mentioned == countMentions(code, variable) ? *operators.begin() : "";
}

std::optional<Extremum> extremumOf(const clang::ASTContext& context, const Stmt* code,
                                   const VarDecl* variable) {
  std::optional<Extremum> found;
  forEach<clang::IfStmt>(code, [&](const clang::IfStmt* choice) {
    const auto* test = dyn_cast_or_null<clang::BinaryOperator>(
        choice->getCond() != nullptr ? choice->getCond()->IgnoreParenImpCasts() : nullptr);
    const auto* block = dyn_cast<clang::CompoundStmt>(choice->getThen());
    if (test == nullptr || !test->isRelationalOp() || block == nullptr || choice->getElse() != nullptr ||
        countMentions(code, variable) != 2 || countMentions(block, variable) != 1)
      return;
    const bool isLeft = variableOf(test->getLHS()) == variable;
    if (!isLeft && variableOf(test->getRHS()) != variable) return;
    Extremum made{fmt::format("{}{}", test->getOpcodeStr().size() == 1 ? "first" : "last",
                              test->getOpcodeStr().starts_with("<") == isLeft ? "max" : "min"),
                  {}};
    for (const Stmt* each : block->body()) {
      const auto* assignment = dyn_cast<clang::BinaryOperator>(each);
      const VarDecl* target = assignment != nullptr && assignment->getOpcode() == clang::BO_Assign
                                  ? variableOf(assignment->getLHS())
                                  : nullptr;
      if (target == nullptr || !target->getType()->isRealType() ||
          (target == variable
               ? !isSameObject(context, assignment->getRHS(), isLeft ? test->getRHS() : test->getLHS())
               : countMentions(code, target) != 1))
        return;
      if (target != variable) made.locations.push_back(target);
    }
    if (made.locations.size() + 1 == block->size()) found = made;
  });
  return found;
}

}  // namespace xmp::models
