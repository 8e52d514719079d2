#include "analysis/shared_scalars.h"

#include <llvm/ADT/MapVector.h>

#include "analysis/allocations.h"
#include "analysis/temporaries.h"

namespace xmp {
namespace {

using Assignments = llvm::MapVector<const clang::VarDecl*, const clang::Stmt*>;

/// The first assignment to each scalar variable, in some code and the visible functions that it calls.
void collect(const clang::Stmt* code, std::set<const clang::Stmt*>& entered, Assignments& found) {
  if (!entered.insert(code).second) return;
  forEach<clang::Expr>(code, [&](const clang::Expr* expr) {
    const clang::VarDecl* variable = variableOf(assignedBy(expr));
    if (variable != nullptr && variable->getType().getNonReferenceType()->isScalarType())
      found.insert({variable, expr});
    const auto* call = dyn_cast<clang::CallExpr>(expr);
    if (call != nullptr && call->getDirectCallee() != nullptr)
      collect(call->getDirectCallee()->getBody(), entered, found);
  });
}

bool communicatesByHand(const Program& program) {
  const auto isCollective = [](const Placed& placed) {
    return placed.directive.kind == Directive::Kind::Reduction ||
           placed.directive.kind == Directive::Kind::Bcast;
  };
  const auto isMpiCall = [](const clang::Stmt* each) {
    const llvm::StringRef name = identifierOf(calleeOf(each));
    return name.starts_with("MPI_") && name != "MPI_Wtime";
  };
  return llvm::any_of(program.directives, isCollective) ||
         llvm::any_of(program.functions, [&](const clang::FunctionDecl* function) {
           return contains(function->getBody(), isMpiCall);
         });
}

}  // namespace

void SharedScalars::check(const Placed& placed, const std::vector<NestLoop>& nest) {
  const Directive& directive = placed.directive;
  std::set<const clang::Stmt*> entered;
  Assignments assignments;
  collect(nest.back().statement->getBody(), entered, assignments);
  for (const auto& [variable, assignment] : assignments) {
    const auto isListed = [&, wanted = variable](const Placed* outer) {
      const auto names = [&](const Item& item) { return variableOf((*outer)[item.object]) == wanted; };
      return llvm::any_of(outer->directive.privates, names) ||
             llvm::any_of(outer->directive.firstPrivates, names) ||
             llvm::any_of(outer->directive.reductions, [&](const ReductionItem& each) {
               return names(each.item) || llvm::any_of(each.locations, names);
             });
    };
    bool isCovered = !variable->isFileVarDecl() && variable->getParentFunctionOrMethod() != placed.function;
    for (const Placed* outer = &placed; outer != nullptr; outer = outer->parent) isCovered |= isListed(outer);
    if (isCovered || isWithin(program_.context, at(variable), placed.body) ||
        identifierOf(variable).starts_with("xmp__"))
      continue;
    const clang::Expr* read = liveness_.readAfter(placed.function, nest.front().statement, variable);
    if (read == nullptr) continue;
    if (!variable->getType().getNonReferenceType()->isArithmeticType()) {
      if (directive.kind != Directive::Kind::DeviceLoop) continue;
      // Each node may well have a block or a file of its own. What another call gives, the runtime passes on.
      const auto isCall = [](const clang::Stmt* each) {
        return isa<clang::CallExpr, clang::CXXNewExpr>(each);
      };
      const auto* store = dyn_cast<clang::BinaryOperator>(assignment);
      if (store != nullptr && (isAllocation(program_.context, store->getRHS()) ||
                               (variable->getType()->isPointerType() && contains(store, isCall) &&
                                Temporaries(program_, mapping_, placed, nest).isTemporary(variable))))
        continue;
      throw UserError{at(assignment),
                      fmt::format("each node's '{}' will hold only what its own iterations left; list it in "
                                  "'private' if the value does not matter",
                                  nameOf(variable)),
                      at(read), "it is read here"};
    }
    // The nodes exchange what the last iteration has left in a temporary.
    if (directive.kind == Directive::Kind::DeviceLoop && variable->getTLSKind() == clang::VarDecl::TLS_None &&
        variable->getStorageClass() != clang::SC_Register &&
        Temporaries(program_, mapping_, placed, nest).isTemporary(variable))
      continue;
    const UserError mistake{
        at(assignment),
        fmt::format("each node's '{0}' will hold only its own iterations' part; add a clause such as "
                    "'reduction(+:{0})'",
                    nameOf(variable)),
        at(read), "it is read here"};
    if (directive.kind == Directive::Kind::DeviceLoop) throw UserError(mistake);
    if (!communicatesByHand_) communicatesByHand_ = communicatesByHand(program_);
    if (!*communicatesByHand_) reporter_.warn(Warning::MissingReduction, mistake);
  }
}

}  // namespace xmp
