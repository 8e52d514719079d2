#include "rewrite/indirect/steps.h"

namespace xmp::indirect {
namespace {

/// Whether an expression gives a pointer that is dereferenced, or a subscript.
bool leadsToElement(const Body& body, const clang::Stmt* expr) {
  do {
    expr = body.parentOf(expr);
  } while (isa<clang::ParenExpr, clang::ImplicitCastExpr>(expr));
  const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
  return isa<clang::ArraySubscriptExpr>(expr) || ownerUsedBy(expr) != nullptr ||
         (unary != nullptr && unary->getOpcode() == clang::UO_Deref);
}

/// The expression or declaration that always evaluates one of its parts. Null unless it is a statement of its
/// own, beside which another can stand.
const clang::Stmt* statementAround(const Body& body, const clang::Stmt* part) {
  for (const auto& [each, child] : body.around(part)) {
    if (isa<clang::BinaryConditionalOperator, clang::LambdaExpr, clang::GenericSelectionExpr>(each)) break;
    if (isa<clang::Expr, clang::DeclStmt>(each) &&
        (conditionOf(each) == nullptr || child == conditionOf(each)))
      continue;
    const auto* choice = dyn_cast<clang::IfStmt>(each);
    const bool isBranch = choice != nullptr ? child == choice->getThen() || child == choice->getElse()
                          : isa<clang::DoStmt>(each) ? child != conditionOf(each)
                                                     : isLoop(each) && child == partsOf(each).back();
    const bool isInBlock =
        isa<clang::CompoundStmt>(each) && !llvm::isa_and_nonnull<clang::StmtExpr>(body.parentOf(each));
    return isInBlock || (isBranch && isa<clang::Expr>(child)) ? child : nullptr;
  }
  return nullptr;
}

/// Whether nothing but one mention of a variable can use it during a statement.
bool isUsedOnce(const Body& body, const clang::VarDecl* variable, const clang::Stmt* statement) {
  const std::vector<const clang::Expr*> mentions = body.mentionsOf(variable);
  const auto isPlain = [&](const clang::Expr* each) {
    while (isa<clang::ParenExpr>(body.parentOf(each))) each = llvm::cast<clang::Expr>(body.parentOf(each));
    const clang::Stmt* user = body.parentOf(each);
    return body.encloses(body.outermost, each) &&
           (variableOf(assignedBy(user)) == variable || llvm::is_contained(loadedBy(user), each));
  };
  return variable->hasLocalStorage() && variable->getType()->isScalarType() &&
         llvm::all_of(mentions, isPlain) && body.declarationOf(variable) != statement &&
         llvm::count_if(mentions, std::bind_front(&Body::encloses, &body, statement)) == 1;
}

/// Moves the step in a test such as `count-- > 0` to the start of its loop's body.
std::vector<Edit> separatedCountdowns(const Body& body, const Spelling& spelling) {
  std::vector<Edit> edits;
  forEach<clang::UnaryOperator>(body.nest.back().statement->getBody(), [&](const clang::UnaryOperator* step) {
    const clang::VarDecl* variable =
        step->isIncrementDecrementOp() ? variableOf(step->getSubExpr()) : nullptr;
    if (variable == nullptr || !edits.empty()) return;
    for (const auto& [each, child] : body.around(step)) {
      if (isa<clang::Expr>(each) && conditionOf(each) == nullptr) continue;
      if (!isa<clang::ForStmt, clang::WhileStmt>(each) || child != conditionOf(each) ||
          !isUsedOnce(body, variable, child))
        return;
      const std::string test = spelling.of(conditionOf(each), [&](const clang::Expr* part) {
        return part == step ? std::optional(nameOf(variable)) : std::nullopt;
      });
      const std::string text = spelling.of(step) + ";";
      const clang::CharSourceRange own = spelling.rangeOf(child->getSourceRange());
      const auto [begin, end] = spelling.extentOf(partsOf(each).back());
      edits = {{own.getBegin(), own.getEnd(), "1"},
               {begin, begin,
                fmt::format("{{ {} {{ const int xmp__goes_on = !!({}); {} if (!xmp__goes_on) break; }}{}",
                            step->isPrefix() ? text : "", test, step->isPrefix() ? "" : text,
                            spelling.lineOf(at(begin)))},
               {end, end, " }"}};
      return;
    }
  });
  return edits;
}

}  // namespace

std::vector<Edit> separatedSteps(const Body& body, const Slicer& slicer, const Scheme& scheme,
                                 const Spelling& spelling) {
  if (llvm::all_of(slicer.accesses(), [&](const Access& each) {
        return !each.isIndirect || scheme.siteAt(each.expr) != nullptr;
      }))
    return {};
  std::vector<Edit> edits;
  forEach<clang::UnaryOperator>(body.outermost->getBody(), [&](const clang::UnaryOperator* step) {
    const clang::VarDecl* variable =
        step->isIncrementDecrementOp() ? variableOf(step->getSubExpr()) : nullptr;
    const clang::Stmt* statement = variable != nullptr ? statementAround(body, step) : nullptr;
    // A statement loses one in each round, lest the edits of two meet.
    const auto isTaken = [&](const Edit& each) { return each.end == spelling.extentOf(statement).second; };
    if (statement == nullptr || !leadsToElement(body, step) || !isUsedOnce(body, variable, statement) ||
        body.program.followsOpenMp(statement) || llvm::any_of(edits, isTaken))
      return;
    const auto [begin, end] = spelling.extentOf(statement);
    const clang::CharSourceRange own = spelling.rangeOf(step->getSourceRange());
    const std::string text = spelling.of(step) + ";";
    const bool declares = isa<clang::DeclStmt>(statement);
    edits.push_back({begin, begin,
                     fmt::format("{}{}{}", declares ? "" : "{ ", step->isPrefix() ? text : "",
                                 spelling.lineOf(at(begin)))});
    edits.push_back({own.getBegin(), own.getEnd(), nameOf(variable)});
    edits.push_back({end, end, fmt::format(" {}{}", step->isPrefix() ? "" : text, declares ? "" : " }")});
  });
  return edits.empty() ? separatedCountdowns(body, spelling) : edits;
}

}  // namespace xmp::indirect
