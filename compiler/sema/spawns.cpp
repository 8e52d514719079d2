#include "sema/spawns.h"

namespace xmp {

const clang::CallExpr* spawnedCall(const Placed& spawn) {
  const auto* expr = dyn_cast<clang::Expr>(spawn.body);
  const auto* call = expr != nullptr ? dyn_cast<clang::CallExpr>(unwrapped(expr)) : nullptr;
  if (call == nullptr || !call->getType()->isVoidType())
    throw UserError{at(spawn.body),
                    "expected a call of a 'void' function after 'device spawn'; results go to the loop's "
                    "reduction variables"};
  return call;
}

const Placed* findSpawn(const Program& program, const clang::Stmt* code) {
  const Placed* found = nullptr;
  std::set<const clang::FunctionDecl*> seen;
  const std::function<bool(const clang::Stmt*)> leadsToSpawn = [&](const clang::Stmt* each) {
    if (const Placed* placed = program.placedAt(each);
        placed != nullptr && placed->directive.kind == Directive::Kind::Spawn)
      found = placed;
    const auto* made = dyn_cast<clang::CXXConstructExpr>(each);
    const clang::FunctionDecl* callee = made != nullptr ? made->getConstructor() : calleeOf(each);
    return found != nullptr ||
           (callee != nullptr && seen.insert(callee).second && contains(callee->getBody(), leadsToSpawn));
  };
  if (program.has(Directive::Kind::Spawn)) contains(code, leadsToSpawn);
  return found;
}

}  // namespace xmp
