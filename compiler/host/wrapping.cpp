// Which subscripts of host code may wrap around a periodic dimension. Taking one to do so only costs a test.
#include "host/mapping.h"
#include "host/nest.h"

namespace xmp {
namespace {

/// What the functions of a file put in their integer variables.
struct Flow {
  std::multimap<const clang::VarDecl*, const clang::Expr*>
      values;  ///< Initialisers, arguments and assignments.
  std::set<const clang::VarDecl*> counters;
  std::map<const clang::VarDecl*, int> otherUses;  ///< Than reading it.

  explicit Flow(const Unit& unit) {
    for (const clang::FunctionDecl* function : unit.functions)
      forEach<clang::Stmt>(function->getBody(), [&](const clang::Stmt* each) { visit(each); });
  }

  void note(const clang::VarDecl* variable, const clang::Expr* value) {
    if (variable != nullptr && value != nullptr && variable->getType().getNonReferenceType()->isIntegerType())
      values.emplace(variable, value);
  }

  void visit(const clang::Stmt* each) {
    if (const auto* loop = dyn_cast<clang::ForStmt>(each)) counters.insert(counterOf(loop));
    if (isa<clang::DeclRefExpr>(each)) ++otherUses[variableOf(each)];
    if (const auto* cast = dyn_cast<clang::CastExpr>(each);
        cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue)
      --otherUses[variableOf(cast)];
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
      for (const clang::Decl* declared : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declared)) note(variable, variable->getInit());
    if (const clang::Expr* target = assignedBy(each)) note(variableOf(target), llvm::cast<clang::Expr>(each));
    if (const clang::FunctionDecl* callee =
            calleeOf(each) != nullptr ? calleeOf(each)->getDefinition() : nullptr)
      for (const auto& [parameter, argument] :
           llvm::zip(callee->parameters(), Arguments(llvm::cast<clang::Expr>(each)).values))
        note(parameter, argument);
  }
};

bool holdsChoice(const clang::Expr* expr) {
  return contains(expr, [](const clang::Stmt* each) {
    const auto* binary = dyn_cast<clang::BinaryOperator>(each);
    return isa<clang::ConditionalOperator>(each) || (binary != nullptr && binary->isComparisonOp());
  });
}

}  // namespace

bool Mapping::holdsRemainder(const clang::Expr* expr) const {
  return contains(expr, [&](const clang::Stmt* each) {
    const auto* binary = dyn_cast<clang::BinaryOperator>(each);
    return binary != nullptr
               ? binary->getOpcode() == clang::BO_Rem || binary->getOpcode() == clang::BO_RemAssign
               : isa<clang::DeclRefExpr>(each) && remainders_.contains(variableOf(each));
  });
}

bool Mapping::followsCounter(const clang::Expr* expr) const {
  expr = expr->IgnoreParenCasts();
  const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
  if (binary == nullptr) return followers_.contains(variableOf(expr));
  return (binary->isAdditiveOp() || binary->getOpcode() == clang::BO_Mul) && !holdsChoice(expr) &&
         (followsCounter(binary->getLHS()) || followsCounter(binary->getRHS()));
}

bool Mapping::mayWrap(const DistributedArray::Axis& axis, const clang::Expr* subscript) const {
  return axis.hasPartialShadow() &&
         (holdsRemainder(subscript) || (hasPeriodicShadows_ && !followsCounter(subscript)));
}

void Mapping::findWrappedVariables() {
  for (const Placed& placed : unit_.directives)
    hasPeriodicShadows_ |=
        !placed.directive.isLoop() && llvm::any_of(placed.directive.widths, std::mem_fn(&Widths::isModified));
  if (!unit_.has(Directive::Kind::Shadow)) return;
  Flow flow(unit_);
  flow.counters.erase(nullptr);
  followers_ = flow.counters;
  for (size_t known = -1; known != remainders_.size() + followers_.size();) {
    known = remainders_.size() + followers_.size();
    for (const auto& [variable, value] : flow.values) {
      if (flow.counters.contains(variable)) continue;
      if (holdsRemainder(value)) remainders_.insert(variable);
      if (flow.otherUses[variable] == 0 && !variable->getType()->isReferenceType() &&
          !followers_.contains(variable) &&
          llvm::all_of(llvm::make_range(flow.values.equal_range(variable)),
                       [&](const auto& each) { return followsCounter(each.second); }))
        followers_.insert(variable);
    }
  }
}

}  // namespace xmp
