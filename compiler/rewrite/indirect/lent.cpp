#include "rewrite/indirect/lent.h"

#include "frontend/standard_types.h"
#include "rewrite/indirect/touches.h"

namespace xmp::indirect {
namespace {

/// An array's name with all the subscripts and members that follow it within the array.
const clang::Expr* elementAt(const Body& body, const clang::Expr* name) {
  const clang::Expr* element = name;
  for (const auto& [each, child] : body.around(name)) {
    if (isa<clang::ParenExpr, clang::ImplicitCastExpr>(each)) continue;
    if (!isa<clang::Expr>(each) || takenFrom(llvm::cast<clang::Expr>(each)) != element ||
        (element != name && element->getType()->isPointerType()))
      break;
    element = llvm::cast<clang::Expr>(each);
  }
  return element;
}

/// Whether an address goes to one of the library's algorithms after another in the same array.
bool endsRange(const Body& body, const clang::Stmt* address, const DistributedArray& array) {
  const auto* call = dyn_cast_or_null<clang::CallExpr>(body.userOf(address));
  if (call == nullptr || calleeOf(call) == nullptr || !calleeOf(call)->isInStdNamespace()) return false;
  const auto isInArray = [&](const clang::Expr* argument) {
    const clang::Expr* object = addressTakenBy(argument->IgnoreParenImpCasts());
    return object != nullptr && body.mapping.find(Subscripted(object).base) == &array;
  };
  return call->getNumArgs() > 1 && isInArray(call->getArg(0)) && body.encloses(call->getArg(1), address);
}

bool isLent(const Body& body, const clang::Expr* element, const DistributedArray& array) {
  const clang::Stmt* user = body.userOf(element);
  return user != nullptr && (addressTakenBy(user) != nullptr || element->getType()->isArrayType()) &&
         !endsRange(body, user, array) && !touchesOf(body, element).list.empty();
}

}  // namespace

std::set<const clang::Expr*> lentElements(const Program& program, const Mapping& mapping) {
  std::set<const clang::Expr*> lent;
  for (const Placed& placed : program.directives) try {
      if (mapping.arrays().empty() || !placed.directive.isLoop() || !placed.directive.on) continue;
      const Body body(program, mapping, placed);
      for (const DistributedArray& array : mapping.arrays())
        for (const clang::Expr* name : body.mentionsOf(array.declaration))
          if (const clang::Expr* element = elementAt(body, name); isLent(body, element, array))
            for (; element != name; element = takenFrom(element)) lent.insert(element);
    } catch (const UserError&) {
      continue;  // It is reported when the loop is checked.
    }
  return lent;
}

}  // namespace xmp::indirect
