#include "rewrite/acquires/functions.h"

namespace xmp {
namespace {

using clang::Stmt;

/// Other files may define it too, and the linker may keep a copy that was compiled with other knowledge.
bool mayBeReplaced(const Program& program, const clang::FunctionDecl* function) {
  return function->isExternallyVisible() && program.mayBeDuplicated(at(function->getBody()));
}

bool choosesOutsideLoops(const Stmt* statement) {
  return statement != nullptr && !isLoop(statement) && statement->getBeginLoc().isFileID() &&
         (isa<clang::IfStmt, clang::SwitchStmt>(statement) ||
          llvm::any_of(partsOf(statement), choosesOutsideLoops));
}

}  // namespace

AcquiringFunctions::AcquiringFunctions(const Program& program, const RewrittenLoops& loops)
    : program_(program), loops_(loops) {
  for (size_t known = -1; known != launchers.size();) {
    known = launchers.size();
    launches_.clear();
    for (const clang::FunctionDecl* function : program.functions)
      if (isLauncher(function)) launchers.insert(function->getCanonicalDecl());
  }
  for (const clang::Expr* initialiser : program.initialisers) findPointedTo(initialiser);
  for (const clang::FunctionDecl* function : program.functions) {
    findPointedTo(function->getBody());
    const auto* method = dyn_cast<clang::CXXMethodDecl>(function);
    const bool isCalledUnseen =
        method != nullptr && (method->isVirtual() || method->getIdentifier() == nullptr);
    if (function->hasAttr<clang::DestructorAttr>() || isCalledUnseen)
      pointedTo_.insert(function->getCanonicalDecl());
  }
  findChoosers();
}

bool AcquiringFunctions::isLauncher(const clang::FunctionDecl* function) const {
  const Stmt* body = function->getBody();
  // The callers acquire for one that cannot be edited.
  if (!isEditable(function)) return hasDeviceDirective(body);
  if (!mayBeReplaced(program_, function)) return launches(body);
  return hasDeviceDirective(body) || contains(body, [&](const Stmt* each) {
           return launchers.contains(calleeOf(each)) &&
                  program_.mayBeDuplicated(at(calleeOf(each)->getBody()));
         });
}

void AcquiringFunctions::findPointedTo(const Stmt* statement) {
  if (statement == nullptr) return;
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(statement))
    pointedTo_.insert(dyn_cast<clang::FunctionDecl>(name->getDecl()->getCanonicalDecl()));
  const auto parts = partsOf(statement);
  for (const Stmt* child : llvm::drop_begin(
           parts, calleeOf(statement) != nullptr && !isa<clang::CXXMemberCallExpr>(statement) ? 1 : 0))
    findPointedTo(child);
}

bool AcquiringFunctions::hasDeviceDirective(const Stmt* statement) const {
  return contains(statement, [&](const Stmt* each) {
    const Placed* placed = program_.placedAt(each);
    return loops_.launches.contains(each) || (placed != nullptr && program_.leavesDataOnDevices(*placed));
  });
}

bool AcquiringFunctions::launches(const Stmt* statement) const {
  if (statement == nullptr) return false;
  if (const auto known = launches_.find(statement); known != launches_.end()) return known->second;
  const Placed* placed = program_.placedAt(statement);
  const bool result = loops_.launches.contains(statement) ||
                      (placed != nullptr && program_.leavesDataOnDevices(*placed)) ||
                      launchers.contains(calleeOf(statement)) ||
                      llvm::any_of(partsOf(statement), [&](const Stmt* child) { return launches(child); });
  return launches_[statement] = result;
}

void AcquiringFunctions::findChoosers() {
  // A function qualifies if every mention of it is a call that an acquiring function makes outside host
  // loops.
  std::map<const clang::FunctionDecl*, Functions> callers;

  for (const clang::FunctionDecl* function : program_.functions) {
    const std::function<void(const Stmt*, bool)> visit = [&](const Stmt* statement, bool isHot) {
      if (statement == nullptr) return;
      isHot |= (isLoop(statement) && !launches(statement)) || loops_.launches.contains(statement) ||
               program_.followsOpenMp(statement);
      if (const clang::FunctionDecl* callee = calleeOf(statement))
        callers[callee].insert(isHot ? nullptr : function->getCanonicalDecl());

      for (const Stmt* child : partsOf(statement)) visit(child, isHot);
    };
    visit(function->getBody(), false);
  }
  for (size_t known = -1; known != choosers.size();) {
    known = choosers.size();
    for (const clang::FunctionDecl* function : program_.functions) {
      const clang::FunctionDecl* canonical = function->getCanonicalDecl();
      const auto acquires = [&](const clang::FunctionDecl* caller) {
        return launchers.contains(caller) || choosers.contains(caller);
      };
      const auto isLabel = [](const Stmt* each) { return isa<clang::LabelStmt>(each); };
      if (!launchers.contains(canonical) && !pointedTo_.contains(canonical) && isEditable(function) &&
          !function->isConstexpr() && !mayBeReplaced(program_, function) && !isWeak(function) &&
          callers.contains(canonical) && llvm::all_of(callers[canonical], acquires) &&
          choosesOutsideLoops(function->getBody()) && !contains(function->getBody(), isLabel))
        choosers.insert(canonical);
    }
  }
}

}  // namespace xmp
