#include "analysis/status_tests.h"

#include <llvm/ADT/SetVector.h>

#include "frontend/standard_types.h"

namespace xmp {
namespace {

/// `work` is a loop or a call in the function.
const clang::Expr* testAfter(const clang::FunctionDecl* function, const clang::Stmt* work,
                             bool mayMeanErrno) {
  const clang::ASTContext& context = function->getASTContext();
  const auto calls = [](const clang::Stmt* code, llvm::StringRef name) {
    return contains(code, [&](const clang::Stmt* each) { return identifierOf(calleeOf(each)) == name; });
  };
  // The last uses before the work must clear them, and the first ones after it must not.
  bool isErrnoClear = false;
  bool areFlagsClear = false;
  const clang::Expr* cleared = nullptr;
  const clang::Expr* found = nullptr;
  forEach<clang::Expr>(function->getBody(), [&](const clang::Expr* each) {
    if (found != nullptr || isWithin(context, at(each), work)) return;
    const bool isLater = isBefore(context, at(work), at(each));
    const llvm::StringRef callee = identifierOf(calleeOf(each));
    if (const clang::Expr* target = assignedBy(each);
        target != nullptr && calls(target, "__errno_location")) {
      isErrnoClear = !isLater;
      cleared = target;
    } else if (callee == "__errno_location" &&
               !contains(cleared, [&](const clang::Stmt* part) { return part == each; })) {
      if (std::exchange(isErrnoClear, false) && isLater && mayMeanErrno) found = each;
    } else if (callee == "feclearexcept") {
      areFlagsClear = !isLater;
    } else if (callee == "fetestexcept" && isLater && areFlagsClear) {
      found = each;
    }
  });
  return found;
}

}  // namespace

const clang::Expr* laterStatusTestOf(const Program& program, const Placed& placed) {
  const auto isStatusRead = [](const clang::FunctionDecl* function) {
    return contains(function->getBody(), [](const clang::Stmt* each) {
      return identifierOf(calleeOf(each)) == "__errno_location" ||
             identifierOf(calleeOf(each)) == "fetestexcept";
    });
  };
  // Under OpenMP, too, each thread has its own.
  if (placed.directive.isImplied() || llvm::none_of(program.functions, isStatusRead)) return nullptr;
  const bool hasCalls = contains(placed.body, llvm::IsaPred<clang::CallExpr>);
  const clang::Expr* found = testAfter(placed.function, placed.body, hasCalls);
  llvm::SetVector<const clang::FunctionDecl*> leading;
  leading.insert(placed.function->getCanonicalDecl());
  for (size_t next = 0; next < leading.size() && found == nullptr; ++next)
    for (const clang::FunctionDecl* caller : program.functions)
      forEach<clang::CallExpr>(caller->getBody(), [&](const clang::CallExpr* call) {
        if (found != nullptr || calleeOf(call) != leading[next]) return;
        leading.insert(caller->getCanonicalDecl());
        found = testAfter(caller, call, hasCalls);
      });
  return found;
}

}  // namespace xmp
