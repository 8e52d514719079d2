#include "analysis/fixed_places.h"

#include "analysis/changes.h"
#include "sema/program.h"

namespace xmp {
namespace {

/// What a member, an element with a constant subscript or a pointer's target is taken from. Else null.
const clang::Expr* holderOf(const clang::ASTContext& context, const clang::Expr* expr) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr))
    return unary->getOpcode() == clang::UO_Deref ? unary->getSubExpr()->IgnoreParenImpCasts() : nullptr;
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr);
  const auto* member = dyn_cast<clang::MemberExpr>(expr);
  const bool isFixed = element != nullptr
                           ? constantOf(context, element->getIdx()).has_value()
                           : member != nullptr && isa<clang::FieldDecl>(member->getMemberDecl());
  return isFixed ? takenFrom(expr) : nullptr;
}

/// Whether some code's first use of a place reads it. Absent if it has none. `way` leads from the place to
/// its root.
std::optional<bool> readsFirst(const clang::ASTContext& context, const clang::Stmt* code,
                               llvm::ArrayRef<const clang::Expr*> way) {
  const auto isOnWay = [&](const clang::Expr* expr) {
    return expr != nullptr &&
           llvm::any_of(way, [&](const clang::Expr* each) { return isSameObject(context, each, expr); });
  };
  if (code == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(code)) return std::nullopt;
  if (const auto* store = dyn_cast<clang::BinaryOperator>(code);
      store != nullptr && store->getOpcode() == clang::BO_Assign &&
      isSameObject(context, store->getLHS()->IgnoreParens(), way.front()))
    return readsFirst(context, store->getRHS(), way).value_or(false);
  if (const auto* expr = dyn_cast<clang::Expr>(code)) {
    // Any other use of what holds it might set it.
    if (isOnWay(expr)) return isSameObject(context, expr, way.front());
    if (isOnWay(holderOf(context, expr))) return std::nullopt;
  }
  for (const clang::Stmt* part : partsOf(code))
    if (const std::optional<bool> reads = readsFirst(context, part, way)) return reads;
  return std::nullopt;
}

/// `root` is a variable, or a member of `this`.
bool isListed(const Placed& placed, const clang::Expr* root) {
  const auto isIt = [&](const clang::Stmt* each) {
    return isa<clang::DeclRefExpr, clang::MemberExpr>(each) &&
           declarationOf(llvm::cast<clang::Expr>(each)) == declarationOf(root);
  };
  const auto names = [&](const Item& item) { return contains(placed[item.object], isIt); };
  const Directive& directive = placed.directive;
  return llvm::any_of(directive.privates, names) || llvm::any_of(directive.firstPrivates, names) ||
         llvm::any_of(directive.reductions, [&](const ReductionItem& each) { return names(each.item); }) ||
         (placed.parent != nullptr && isListed(*placed.parent, root));
}

}  // namespace

std::vector<FixedPlace> fixedPlacesOf(const Mapping& mapping, const Placed& placed, const clang::Stmt* body,
                                      const Temporaries& temporaries) {
  const clang::ASTContext& context = placed.context;
  std::vector<FixedPlace> places;
  // Atomic updates, and tasks, are each node's own.
  if (contains(body, [](const clang::Stmt* each) { return isMarker(each); })) return places;
  forEach<clang::Expr>(body, [&](const clang::Expr* write) {
    if (assignedBy(write) == nullptr || !assignedBy(write)->getType()->isArithmeticType()) return;
    std::vector<const clang::Expr*> way{assignedBy(write)->IgnoreParens()};
    while (const clang::Expr* holder = holderOf(context, way.back())) way.push_back(holder);
    const clang::VarDecl* root = isa<clang::DeclRefExpr>(way.back()) ? variableOf(way.back()) : nullptr;
    const bool isIndirect =
        llvm::any_of(way, [](const clang::Expr* each) { return each->getType()->isPointerType(); });
    const auto isOwn = [&](const clang::Expr* each) {
      return mapping.firstOf(declarationOf(each)) != nullptr ||
             (each != way.front() && contains(body, [&](const clang::Stmt* other) {
                return assignedBy(other) != nullptr &&
                       isSameObject(context, assignedBy(other)->IgnoreParens(), each);
              }));
    };
    if (way.size() == 1 ||
        (root != nullptr ? isWithin(context, at(root), placed.body) || identifierOf(root).starts_with("xmp__")
                         : !isa<clang::CXXThisExpr>(way.back())) ||
        llvm::any_of(way, isOwn) || isListed(placed, root != nullptr ? way.back() : way[way.size() - 2]))
      return;
    const auto known = llvm::find_if(
        places, [&](const FixedPlace& each) { return isSameObject(context, each.target, way.front()); });
    if (known != places.end()) return known->writes.push_back(write);
    const auto isInCallee = [&](const Temporaries::Write& each) {
      return !isWithin(context, at(each.whole), placed.body);
    };
    places.push_back({way.front(),
                      root,
                      isIndirect,
                      {write},
                      readsFirst(context, body, way).value_or(false) &&
                          llvm::none_of(temporaries.variables.lookup(root).all, isInCallee)});
  });
  return places;
}

}  // namespace xmp
