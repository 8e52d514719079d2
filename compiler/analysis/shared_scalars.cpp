#include "analysis/shared_scalars.h"

#include <llvm/ADT/MapVector.h>

#include "analysis/allocations.h"
#include "analysis/fixed_places.h"
#include "sema/update.h"
#include "support/reductions.h"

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

bool hasCommunication(const Program& program) {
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

std::string adviceFor(const clang::ASTContext& context, const clang::VarDecl* variable,
                      const clang::Stmt* assignment) {
  const std::optional<Update> update = plainUpdateOf(context, assignment);
  return update && update->captured == nullptr
             ? fmt::format("add a clause such as 'reduction({}:{})'", spellingOf(update->op),
                           nameOf(variable))
             : "name it in a 'reduction' clause, if it is a total or an extreme";
}

}  // namespace

bool isInClause(const Placed& placed, const clang::VarDecl* variable) {
  const auto isRoot = [&](const Item& item) { return mentions(placed[item.object], variable); };
  return (mentions(placed.marker, variable) && llvm::none_of(placed.directive.lastPrivates, isRoot)) ||
         (placed.parent != nullptr && isInClause(*placed.parent, variable));
}

bool isCombinedLater(const Program& program, const clang::ValueDecl* declaration) {
  const auto names = [&](const clang::Stmt* each) {
    return isa<clang::DeclRefExpr, clang::MemberExpr>(each) &&
           declarationOf(llvm::cast<clang::Expr>(each)) == declaration;
  };
  const auto reduces = [&](const clang::Stmt* each) {
    const llvm::StringRef name = identifierOf(calleeOf(each));
    return name.starts_with("MPI_") && name.contains_insensitive("reduce") && contains(each, names);
  };
  return program.isReducedApart(declaration) ||
         llvm::any_of(program.functions,
                      [&](const clang::FunctionDecl* each) { return contains(each->getBody(), reduces); });
}

bool SharedScalars::communicatesByHand() {
  if (!communicatesByHand_) communicatesByHand_ = hasCommunication(program_);
  return *communicatesByHand_;
}

void SharedScalars::checkPlaces(const Placed& placed, const std::vector<NestLoop>& nest,
                                const Temporaries& temporaries) {
  const bool isDeviceLoop = placed.directive.kind == Directive::Kind::DeviceLoop;
  std::set<const clang::VarDecl*> withBitFields;
  const std::vector<FixedPlace> places =
      fixedPlacesOf(mapping_, placed, nest.back().statement->getBody(), temporaries);
  for (const FixedPlace& place : places) {
    if (!place.isIndirect &&
        liveness_.readAfter(placed.function, nest.front().statement, place.root) == nullptr)
      continue;
    const UserError mistake{at(place.writes.front()),
                            "each node's copy of this will hold only its own iterations' part; name it in a "
                            "'reduction' clause"};
    if (place.isCarried && isDeviceLoop) throw UserError(mistake);
    if (place.isCarried) reporter_.warn(Warning::MissingReduction, mistake);
    if (!isDeviceLoop || !place.target->refersToBitField()) continue;
    // The nodes exchange whole bytes.
    const auto isChoice = [&](const clang::Stmt* each) {
      return isa<clang::IfStmt, clang::SwitchStmt, clang::ConditionalOperator>(each);
    };
    if (!withBitFields.insert(place.root).second && contains(nest.back().statement->getBody(), isChoice))
      throw UserError{at(place.writes.front()),
                      "the nodes cannot merge bit-fields that different iterations may set; use whole "
                      "variables in this loop"};
  }
}

void SharedScalars::check(const Placed& placed, const std::vector<NestLoop>& nest) {
  const Directive& directive = placed.directive;
  std::set<const clang::Stmt*> entered;
  Assignments assignments;
  collect(nest.back().statement->getBody(), entered, assignments);
  const bool isDeviceLoop = directive.kind == Directive::Kind::DeviceLoop;
  const Temporaries temporaries(program_, mapping_, placed, nest);
  if (!communicatesByHand()) checkPlaces(placed, nest, temporaries);
  if (isDeviceLoop && !communicatesByHand()) {
    // Through a pointer or a reference.
    for (const auto& [variable, writes] : temporaries.variables)
      if (!writes.all.empty() && variable->getType()->isArithmeticType())
        assignments.insert({variable, writes.all.front().whole});
  }
  for (const auto& [variable, assignment] : assignments) {
    const auto isListed = [&, wanted = variable](const Placed* outer) {
      const auto names = [&](const Item& item) { return variableOf((*outer)[item.object]) == wanted; };
      return llvm::any_of(outer->directive.privates, names) ||
             llvm::any_of(outer->directive.firstPrivates, names) ||
             llvm::any_of(outer->directive.lastPrivates, names) ||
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
    // The caller reads what a reference names.
    if (read == nullptr && isDeviceLoop && isa<clang::ParmVarDecl>(variable) &&
        variable->getType()->isReferenceType() &&
        variable->getType().getNonReferenceType()->isArithmeticType() && !communicatesByHand())
      read = llvm::cast<clang::Expr>(assignment);
    if (read == nullptr) continue;
    if (!variable->getType().getNonReferenceType()->isArithmeticType()) {
      if (!isDeviceLoop) continue;
      // Each node may well have a block or a file of its own. What another call gives, or a literal, the
      // runtime passes on.
      const auto isCall = [](const clang::Stmt* each) {
        return isa<clang::CallExpr, clang::CXXNewExpr, clang::StringLiteral>(each);
      };
      const auto* store = dyn_cast<clang::BinaryOperator>(assignment);
      if (store != nullptr && (isAllocation(program_.context, store->getRHS()) ||
                               (variable->getType()->isPointerType() && contains(store, isCall) &&
                                temporaries.isTemporary(variable))))
        continue;
      throw UserError{at(assignment),
                      fmt::format("each node's '{}' will hold only what its own iterations left; list it in "
                                  "'private' if the value does not matter",
                                  nameOf(variable)),
                      at(read), "it is read here"};
    }
    // The nodes exchange what the last iteration has left in a temporary.
    if (isDeviceLoop && variable->getTLSKind() == clang::VarDecl::TLS_None &&
        variable->getStorageClass() != clang::SC_Register && temporaries.isTemporary(variable) &&
        !isInClause(placed, variable) && !isCombinedLater(program_, variable))
      continue;
    const UserError mistake{at(assignment),
                            fmt::format("each node's '{}' will hold only its own iterations' part; {}",
                                        nameOf(variable), adviceFor(program_.context, variable, assignment)),
                            at(read), "it is read here"};
    if (isDeviceLoop) throw UserError(mistake);
    if (!communicatesByHand()) reporter_.warn(Warning::MissingReduction, mistake);
  }
}

}  // namespace xmp
