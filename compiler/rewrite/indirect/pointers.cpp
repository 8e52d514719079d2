#include "rewrite/indirect/pointers.h"

#include "analysis/liveness.h"
#include "frontend/standard_types.h"

namespace xmp::indirect {
namespace {

/// The operands that an expression's pointer is copied from, moved from, or compared with.
std::vector<const clang::Expr*> pointerOperandsOf(const clang::Stmt* code) {
  const auto* cast = dyn_cast<clang::ImplicitCastExpr>(code);
  const auto* unary = dyn_cast<clang::UnaryOperator>(code);
  const auto* binary = dyn_cast<clang::BinaryOperator>(code);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(code))
    return {choice->getTrueExpr(), choice->getFalseExpr()};
  const bool passesOn =
      isa<clang::ParenExpr>(code) || (unary != nullptr && unary->isIncrementDecrementOp()) ||
      (cast != nullptr &&
       llvm::is_contained({clang::CK_NoOp, clang::CK_LValueToRValue}, cast->getCastKind())) ||
      (binary != nullptr && (binary->isAdditiveOp() || binary->isAssignmentOp() || binary->isComparisonOp()));
  std::vector<const clang::Expr*> operands;
  for (const clang::Stmt* part : code->children())
    if (passesOn && llvm::cast<clang::Expr>(part)->getType()->isPointerType())
      operands.push_back(llvm::cast<clang::Expr>(part));
  return operands;
}

/// The pointer of `*q`, `q[c]` or `q->m`. Null for other code.
const clang::Expr* dereferencedBy(const clang::Stmt* code) {
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(code)) return element->getBase();
  if (const auto* member = dyn_cast<clang::MemberExpr>(code))
    return member->isArrow() && !member->hasQualifier() ? member->getBase() : nullptr;
  const auto* unary = dyn_cast<clang::UnaryOperator>(code);
  return unary != nullptr && unary->getOpcode() == clang::UO_Deref ? unary->getSubExpr() : nullptr;
}

std::string subscriptNameOf(const clang::VarDecl* pointer) { return "xmp__at_" + nameOf(pointer); }

}  // namespace

RoamingPointers::RoamingPointers(const Body& body, const Slicer& slicer) : body_(body), slicer_(slicer) {
  for (const Access& access : slicer.accesses()) {
    const clang::Stmt* address = body.userOf(access.expr);
    if (!access.isIndirect || access.subscripts.size() != 1 || addressTakenBy(address) == nullptr ||
        touchesOf(body, access.expr).span)
      continue;
    Family family{&access};
    add(family, llvm::cast<clang::Expr>(address));
    if (!closed_ && family.isClosed && keepsItsMeaning(family)) closed_ = std::move(family);
  }
}

void RoamingPointers::add(Family& family, const clang::Expr* value) {
  if (!family.values.insert(value).second) return;
  addSources(family, value);
  addUser(family, value);
}

void RoamingPointers::add(Family& family, const clang::VarDecl* variable) {
  if (!family.variables.insert(variable)) return;
  family.isClosed &= variable->hasLocalStorage() && variable->getType()->isPointerType();
  if (body_.declarationOf(variable) == nullptr) {
    // The value that it has before or after the loop must not matter.
    Liveness liveness(body_.program);
    const clang::FunctionDecl* function = body_.placed.function;
    liveness.ignore(body_.placed.marker, variable);
    family.isClosed &= variable->getDeclContext() == function && !isa<clang::ParmVarDecl>(variable) &&
                       liveness.readAfter(function, body_.outermost, variable) == nullptr;
    const std::vector<const clang::Expr*> mentions = body_.mentionsOf(variable);
    const auto* first = dyn_cast<clang::BinaryOperator>(body_.parentOf(mentions.front()));
    family.isClosed &=
        first != nullptr && first->getOpcode() == clang::BO_Assign &&
        llvm::all_of(body_.around(first), [&](const auto& each) {
          return conditionOf(each.first) == nullptr || body_.encloses(each.first, mentions.back());
        });
  } else if (variable->getInit() != nullptr) {
    add(family, variable->getInit());
  }
  for (const clang::Expr* mention : body_.mentionsOf(variable)) {
    body_.encloses(body_.nest.back().statement->getBody(), mention) ? add(family, mention)
                                                                    : void(family.isClosed = false);
  }
}

void RoamingPointers::addSources(Family& family, const clang::Expr* value) {
  if (isa<clang::DeclRefExpr>(value) && variableOf(value) != nullptr) return add(family, variableOf(value));
  if (const clang::Expr* object = addressTakenBy(value)) {
    const Access* access = slicer_.accessAt(object->IgnoreParenImpCasts());
    family.isClosed &= access != nullptr && isSameObject(body_.context, access->base, family.first->base);
    return;
  }
  const std::vector<const clang::Expr*> operands = pointerOperandsOf(value);
  family.isClosed &= !operands.empty();
  for (const clang::Expr* each : operands) add(family, each);
}

void RoamingPointers::addUser(Family& family, const clang::Expr* value) {
  const clang::Stmt* user = body_.parentOf(value);
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(user)) {
    for (const clang::Decl* declared : declarations->decls())
      if (const auto* variable = dyn_cast<clang::VarDecl>(declared);
          variable != nullptr && variable->getInit() == value)
        add(family, variable);
    return;
  }
  if (dereferencedBy(user) == value || body_.isDiscarded(value)) return;
  if (isa<clang::CallExpr>(user)) calls_.insert(user);
  const std::vector<const clang::Expr*> operands = pointerOperandsOf(user);
  if (!llvm::is_contained(operands, value)) return void(family.isClosed = false);
  const auto* result = llvm::cast<clang::Expr>(user);
  if (result->getType()->isPointerType()) return add(family, result);
  // A null pointer is no operand in C++.
  family.isClosed &= operands.size() == 2;
  for (const clang::Expr* each : operands) add(family, each);
}

/// Whether the array's name is the same everywhere in the loop, and each declaration can be written anew.
bool RoamingPointers::keepsItsMeaning(const Family& family) const {
  const auto isOurs = [&](const clang::Decl* each) {
    return family.variables.contains(dyn_cast<clang::VarDecl>(each));
  };
  const auto hides = [&](const clang::Decl* each) {
    return !isOurs(each) && contains(family.first->base, [&](const clang::Stmt* part) {
      return isa<clang::DeclRefExpr, clang::MemberExpr>(part) &&
             identifierOf(declarationOf(llvm::cast<clang::Expr>(part))) ==
                 identifierOf(dyn_cast<clang::NamedDecl>(each));
    });
  };
  return !contains(body_.outermost, [&](const clang::Stmt* each) {
    const auto* declarations = dyn_cast<clang::DeclStmt>(each);
    if (declarations == nullptr) return false;
    return llvm::any_of(declarations->decls(), hides) ||
           (llvm::any_of(declarations->decls(), isOurs) && !llvm::all_of(declarations->decls(), isOurs) &&
            !llvm::isa_and_nonnull<clang::CompoundStmt>(body_.parentOf(each)));
  });
}

std::vector<Edit> RoamingPointers::asSubscripts(const Spelling& spelling) const {
  if (!closed_) return {};
  const Family& family = *closed_;
  const std::string array = spelling.of(family.first->base);
  const Spelling::Replacement replacement = [&](const clang::Expr* expr) -> std::optional<std::string> {
    const auto textOf = [&](const clang::Expr* part) { return spelling.of(part, replacement); };
    if (family.values.contains(expr) && isa<clang::DeclRefExpr>(expr))
      return subscriptNameOf(variableOf(expr));
    if (family.values.contains(expr) && addressTakenBy(expr) != nullptr)
      return fmt::format("(long)({})", textOf(Subscripted(addressTakenBy(expr)).subscripts.front()));
    const clang::Expr* pointer = dereferencedBy(expr);
    if (!family.values.contains(pointer)) return std::nullopt;
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr))
      return fmt::format("{}[({}) + (long)({})]", array, textOf(pointer), textOf(element->getIdx()));
    const auto* member = dyn_cast<clang::MemberExpr>(expr);
    return fmt::format("{}[{}]{}", array, textOf(pointer),
                       member != nullptr ? "." + nameOf(member->getMemberDecl()) : "");
  };
  const auto declare = [&](const clang::DeclStmt* declarations) {
    std::string text;
    bool isOpen = false;
    for (const clang::Decl* declared : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declared);
      if (variable == nullptr) throw Unspellable{};
      if (!family.variables.contains(variable)) {
        text += (std::exchange(isOpen, false) ? "; " : "") +
                spelling.declarationOf(declarations, variable, replacement);
        continue;
      }
      text += (std::exchange(isOpen, true) ? ", " : " long ") + subscriptNameOf(variable);
      if (variable->getInit() != nullptr) text += " = " + spelling.of(variable->getInit(), replacement);
    }
    return isOpen ? text + ";" : text;
  };

  std::vector<Edit> edits;
  const std::function<void(const clang::Stmt*)> visit = [&](const clang::Stmt* code) {
    if (code == nullptr || body_.parentOf(code) == nullptr) return;
    const auto* declarations = dyn_cast<clang::DeclStmt>(code);
    const bool isOurs = llvm::any_of(family.variables, [&](const clang::VarDecl* each) {
      return declarations != nullptr && body_.declarationOf(each) == declarations;
    });
    const std::optional<std::string> text = isOurs ? declare(declarations)
                                            : isa<clang::Expr>(code)
                                                ? replacement(llvm::cast<clang::Expr>(code))
                                                : std::nullopt;
    if (!text) return void(llvm::for_each(partsOf(code), visit));
    const clang::CharSourceRange range = spelling.rangeOf(code->getSourceRange());
    const bool spansLines = llvm::StringRef(spelling.textOf(range)).contains('\n');
    edits.push_back(
        {range.getBegin(), range.getEnd(), *text + (spansLines ? spelling.lineOf(at(range.getEnd())) : "")});
  };
  const clang::ForStmt* innermost = body_.nest.back().statement;
  std::string outer;
  for (const clang::VarDecl* each : family.variables)
    if (body_.declarationOf(each) == nullptr)
      outer += fmt::format("long {} = 0 * sizeof {}; ", subscriptNameOf(each), nameOf(each));
  const clang::SourceLocation begin =
      spelling.rangeOf({innermost->getRParenLoc(), innermost->getRParenLoc()}).getEnd();
  if (!outer.empty()) edits.push_back({begin, begin, " { " + outer});
  visit(innermost->getBody());
  if (!outer.empty()) edits.push_back({spelling.endOf(innermost), spelling.endOf(innermost), " }"});
  return edits;
}

}  // namespace xmp::indirect
