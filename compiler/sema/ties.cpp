#include "sema/ties.h"

namespace xmp {
namespace {

class TieTests {
 public:
  TieTests(const Placed& placed, const std::vector<NestLoop>& nest, const ReductionItem& reduction)
      : placed_(placed), nest_(nest), reduction_(reduction) {
    scan(placed.body);
  }

  std::set<bool> byOrder, byEquality;  ///< What the two kinds of test say: true for the last.
  bool isUnclear = false;

 private:
  bool isExtreme(const clang::Stmt* code) const {
    const auto* expr = dyn_cast<clang::Expr>(code);
    if (expr == nullptr) return false;
    expr = expr->IgnoreParenCasts();
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr))
      return (unary->getOpcode() == clang::UO_Deref || unary->getOpcode() == clang::UO_AddrOf) &&
             isExtreme(unary->getSubExpr());
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr)) return isExtreme(element->getBase());
    if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr))
      return call->getOperator() == clang::OO_Subscript && isExtreme(call->getArg(0));
    return declarationOf(expr) != nullptr && names_.contains(declarationOf(expr));
  }

  /// In any case.
  bool setsLocation(const clang::Stmt* code) const {
    if (isa<clang::CompoundStmt>(code))
      return llvm::any_of(code->children(), [&](const clang::Stmt* each) { return setsLocation(each); });
    return assignedBy(code) != nullptr &&
           declarationOf(assignedBy(code)) == declarationOf(placed_[reduction_.locations.front().object]);
  }

  void scan(const clang::Stmt* code) {
    forEach<clang::Stmt>(code, [&](const clang::Stmt* each) {
      if (const auto* choice = dyn_cast<clang::IfStmt>(each);
          choice != nullptr && setsLocation(choice->getThen()))
        noteEquality(choice->getCond(), true);
      if (const auto* test = dyn_cast<clang::BinaryOperator>(each)) note(test);
      if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
        for (const clang::Decl* declared : declarations->decls())
          if (const auto* copy = dyn_cast<clang::VarDecl>(declared);
              copy != nullptr && copy->hasInit() && isExtreme(copy->getInit()))
            names_.insert(copy);
      const clang::FunctionDecl* callee =
          calleeOf(each) != nullptr ? calleeOf(each)->getDefinition() : nullptr;
      if (callee == nullptr || isInSystemHeader(placed_.context, callee->getLocation())) return;
      bool isNew = entered_.insert(callee).second;
      for (const auto& [parameter, argument] :
           llvm::zip(callee->parameters(), Arguments(llvm::cast<clang::Expr>(each)).values))
        isNew |= isExtreme(argument) && names_.insert(parameter).second;
      if (isNew) scan(callee->getBody());
    });
  }

  void note(const clang::BinaryOperator* test) {
    if (test->getOpcode() == clang::BO_LAnd) noteTieBreak(test);
    if (!test->isComparisonOp() || understood_.contains(test)) return;
    const bool isRight = isExtreme(test->getRHS());
    if (!test->isRelationalOp() || (!isRight && !isExtreme(test->getLHS()))) {
      isUnclear |= contains(test, [&](const clang::Stmt* each) { return isExtreme(each); });
      return;
    }
    const clang::BinaryOperatorKind op = isRight == (reduction_.op == XMP_RT_MAX)
                                             ? test->getOpcode()
                                             : clang::BinaryOperator::reverseComparisonOp(test->getOpcode());
    byOrder.insert(op == clang::BO_GE || op == clang::BO_LT);
  }

  /// `x == max && i > at`.
  void noteTieBreak(const clang::BinaryOperator* both) {
    const auto* order = dyn_cast<clang::BinaryOperator>(both->getRHS()->IgnoreParenImpCasts());
    if (order == nullptr || !order->isRelationalOp() || reduction_.locations.size() != 1) return;
    const clang::ValueDecl* location = declarationOf(placed_[reduction_.locations.front().object]);
    const bool isLeft = declarationOf(order->getLHS()) == location;
    const bool isLess = order->getOpcode() == clang::BO_LT || order->getOpcode() == clang::BO_LE;
    if (declarationOf(isLeft ? order->getLHS() : order->getRHS()) == location &&
        variableOf(isLeft ? order->getRHS() : order->getLHS()) == nest_.front().index)
      noteEquality(both->getLHS(), (isLeft == isLess) != nest_.front().descending);
  }

  void noteEquality(const clang::Expr* condition, bool isLast) {
    const auto* test =
        condition != nullptr ? dyn_cast<clang::BinaryOperator>(condition->IgnoreParenImpCasts()) : nullptr;
    if (test == nullptr || test->getOpcode() != clang::BO_EQ ||
        (!isExtreme(test->getLHS()) && !isExtreme(test->getRHS())))
      return;
    understood_.insert(test);
    byEquality.insert(isLast);
  }

  const Placed& placed_;
  const std::vector<NestLoop>& nest_;
  const ReductionItem& reduction_;
  std::set<const clang::ValueDecl*> names_{declarationOf(Subscripted(placed_[reduction_.item.object]).base)};
  std::set<const clang::FunctionDecl*> entered_;
  std::set<const clang::Expr*> understood_;
};

}  // namespace

bool keepsLastTie(const Placed& placed, const std::vector<NestLoop>& nest, const ReductionItem& reduction) {
  TieTests tests(placed, nest, reduction);
  // An equality decides what a strict test leaves open.
  if (!tests.byEquality.empty()) tests.byOrder.erase(false);
  tests.byOrder.merge(tests.byEquality);
  if (tests.byOrder.size() == 1 && !tests.isUnclear) return *tests.byOrder.begin();
  throw UserError{reduction.item.object.where(),
                  fmt::format("the loop's tests do not show which of equal values gives the location; write "
                              "'first{0}' or 'last{0}'",
                              reduction.op == XMP_RT_MAX ? "max" : "min")};
}

}  // namespace xmp
