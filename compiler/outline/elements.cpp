#include "outline/elements.h"

#include "sema/nest.h"

namespace xmp::outline {
namespace {

/// Whether a subscript is a loop's counter plus a constant, and so cannot be meant to wrap around its array.
bool isNearCounter(const Placed& placed, const clang::Expr* subscript) {
  subscript = subscript->IgnoreParenImpCasts();
  if (const auto* sum = dyn_cast<clang::BinaryOperator>(subscript))
    return sum->isAdditiveOp() && constantOf(placed.context, sum->getRHS()) &&
           isNearCounter(placed, sum->getLHS());
  return variableOf(subscript) != nullptr && contains(placed.body, [&](const clang::Stmt* each) {
           return isa<clang::ForStmt>(each) &&
                  counterOf(llvm::cast<clang::ForStmt>(each)) == variableOf(subscript);
         });
}

}  // namespace

std::optional<Element> elementOf(const Mapping& mapping, const clang::Stmt* expr) {
  if (!isa<clang::ArraySubscriptExpr>(expr)) return std::nullopt;
  const Subscripted use(llvm::cast<clang::Expr>(expr));
  const DistributedArray* array = mapping.find(use.base);
  return array != nullptr && use.subscripts.size() == array->axes.size()
             ? std::optional(Element{array, llvm::cast<clang::Expr>(expr), use})
             : std::nullopt;
}

std::vector<Element> elementsIn(const Mapping& mapping, const Placed& placed) {
  std::vector<Element> elements;
  forEach<clang::Expr>(placed.body, [&](const clang::Expr* each) {
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(each);
        lambda != nullptr && findDistributed(mapping, lambda->getBody()) != nullptr)
      throw NotAKernel{at(each), "only a simpler loop can use a distributed array in a lambda"};
    if (const std::optional<Element> element = elementOf(mapping, each)) {
      const bool isPlain =
          llvm::all_of(llvm::zip(element->array->axes, element->use.subscripts), [&](const auto& pair) {
            const auto& [axis, subscript] = pair;
            return axis.isWhole() || (!axis.isCyclic && isNearCounter(placed, subscript));
          });
      if (isPlain && isa<clang::DeclRefExpr>(element->use.base)) elements.push_back(*element);
    }
    if (isa<clang::DeclRefExpr, clang::MemberExpr>(each) && mapping.find(each) != nullptr &&
        llvm::none_of(elements, [&](const Element& known) { return known.use.base == each; }))
      throw NotAKernel{at(each),
                       "only a simpler loop can use a distributed array other than by elements of a block, "
                       "with subscripts such as 'i + 1'"};
  });
  return elements;
}

const clang::Expr* findDistributed(const Mapping& mapping, const clang::Stmt* code) {
  const clang::Expr* found = nullptr;
  forEach<clang::Expr>(code, [&](const clang::Expr* each) {
    if (found == nullptr && mapping.find(each) != nullptr) found = each;
  });
  return found;
}

}  // namespace xmp::outline
