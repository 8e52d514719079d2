#include "rewrite/acquires/local_guards.h"

#include "frontend/standard_types.h"

namespace xmp {
namespace {

/// The vector whose elements end with a variable: its own value, or a temporary that it keeps alive.
bool ownsVector(const clang::VarDecl* variable) {
  const bool extendsTemporary =
      variable->hasInit() && contains(variable->getInit(), [&](const clang::Stmt* each) {
        const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(each);
        return temporary != nullptr && temporary->getExtendingDecl() == variable;
      });
  return variable->hasLocalStorage() &&
         standardName(extendsTemporary ? variable->getType().getNonReferenceType() : variable->getType()) ==
             "vector" &&
         containerOf(variable->getType().getNonReferenceType());
}

std::vector<const clang::VarDecl*> variablesOf(const clang::DeclStmt* declarations) {
  std::vector<const clang::VarDecl*> variables;
  for (const clang::Decl* each : declarations->decls())
    if (const auto* variable = dyn_cast<clang::VarDecl>(each);
        variable != nullptr && variable->hasLocalStorage())
      variables.push_back(variable);
  return variables;
}

bool endsUnseen(const clang::DeclStmt* declarations) {
  return endsLoudly(declarations) || contains(declarations, [](const clang::Stmt* each) {
           const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(each);
           return temporary != nullptr && temporary->getExtendingDecl() != nullptr &&
                  !endsQuietly(temporary->getType());
         });
}

}  // namespace

void guardArrays(const FileFacts& file, const AcquireCalls& acquires, const clang::FunctionDecl* function,
                 const clang::DeclStmt* declarations, const clang::CompoundStmt* block) {
  using clang::Stmt;
  const Program& program = file.program;
  const auto isInScope = [&](const Stmt* each) {
    return isBefore(program.context, at(declarations), at(each)) &&
           isWithin(program.context, at(each), block);
  };
  const auto jumpsIn = [&](const Stmt* each) {
    const auto* jump = dyn_cast<clang::GotoStmt>(each);
    const auto* choice = dyn_cast<clang::SwitchStmt>(each);
    const bool entersCase = choice != nullptr && !isInScope(choice) && [&] {
      for (const clang::SwitchCase* label = choice->getSwitchCaseList(); label != nullptr;
           label = label->getNextSwitchCase())
        if (isInScope(label)) return true;
      return false;
    }();
    return entersCase || isa<clang::AddrLabelExpr>(each) ||
           (jump != nullptr && !isInScope(jump) && isInScope(jump->getLabel()->getStmt()));
  };
  for (const clang::VarDecl* variable : variablesOf(declarations)) {
    // The caller may own the one that is returned.
    if (!isAggregate(variable) || !acquires.isReachable(variable) ||
        variable->getStorageClass() == clang::SC_Register || file.mapping.owned(variable) != nullptr ||
        variable->isNRVOVariable() || identifierOf(variable).empty() || ownsVector(variable) ||
        isInert(variable->getType()))
      continue;
    if (!file.editor.source.endsText(declarations) || contains(function->getBody(), jumpsIn)) return;
    const host::Int begin = RT(xmp_rt_local_begin)(
        host::as<long>(host::addressOf(variable, program.pointIn(function, at(variable)))),
        host::sizeOf(host::word(nameOf(variable))), host::labelOf(variable));
    file.editor.after(declarations, host::guard(host::own<int>("life_of_" + nameOf(variable), at(variable)),
                                                begin, RT(xmp_rt_local_end)));
  }
}

host::Code cleanupGuard(Location where) {
  return host::guard(host::own<int>("cleanup", where), 0, RT(xmp_rt_before_cleanup));
}

bool needsCleanupGuard(const clang::DeclStmt* declarations) {
  return endsUnseen(declarations) || llvm::any_of(variablesOf(declarations), ownsVector);
}

void guardCleanups(const FileFacts& file, const clang::FunctionDecl* function,
                   const clang::DeclStmt* declarations) {
  if (!needsCleanupGuard(declarations)) return;
  // In another instantiation, it may be no vector.
  const auto isVectorInAll = [&](const clang::VarDecl* variable) {
    return !file.program.isShared(function) ||
           variable->getTypeSourceInfo()->getTypeLoc().getAsAdjusted<clang::TemplateSpecializationTypeLoc>();
  };
  if (endsUnseen(declarations) || !llvm::all_of(variablesOf(declarations), isVectorInAll))
    return file.editor.after(declarations, cleanupGuard(at(declarations)));
  for (const clang::VarDecl* variable : variablesOf(declarations)) {
    if (!ownsVector(variable)) continue;
    const host::Code vector = host::word(nameOf(variable));
    const host::Int isKept = file.program.isShared(function) || function->getReturnType()->isRecordType();
    file.editor.after(declarations, host::declare(host::instance("xmp_rt_owner", {host::typeOf(vector)}),
                                                  host::own("owner_of_" + nameOf(variable), at(variable)),
                                                  host::braces({vector, isKept}), host::kConstant));
  }
}

}  // namespace xmp
