#include "host/last_writers.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetOperations.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/standard_types.h"
#include "host/changes.h"
#include "host/liveness.h"
#include "host/loop_reductions.h"
#include "host/private_copies.h"

namespace xmp {
namespace {

/// Follows an iteration, into the functions that it calls, to find the variables that it writes before it
/// reads them.
class Temporaries {
 public:
  struct Writes {
    std::vector<const clang::BinaryOperator*> editable;
    int count = 0;
    bool isScattered = false;  ///< Which elements they write may depend on the iteration.
  };

  Temporaries(const Unit& unit, const Mapping& mapping, const clang::Stmt* body)
      : unit_(unit), mapping_(mapping) {
    enter(body, true);
  }

  bool isTemporary(const clang::VarDecl* variable) const {
    return !exposed_.contains(variable) && !writes.lookup(variable).isScattered;
  }

  llvm::MapVector<const clang::VarDecl*, Writes> writes;

 private:
  void enter(const clang::Stmt* code, bool mayEdit) {
    if (!entered_.insert(code).second) return;
    // Directives need their statements in the forms that they have.
    const llvm::SaveAndRestore editable(mayEdit_, mayEdit && !contains(code, [&](const clang::Stmt* each) {
                                                    return isMarker(each) || unit_.source.followsOpenMp(each);
                                                  }));
    visit(code);
  }

  void visit(const clang::Stmt* code) {
    if (code == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(code)) return;
    if (const auto* choice = dyn_cast<clang::IfStmt>(code)) {
      visit(choice->getInit());
      visit(choice->getConditionVariableDeclStmt());
      visit(choice->getCond());
      auto other = written_;
      visit(choice->getThen());
      std::swap(other, written_);
      visit(choice->getElse());
      return llvm::set_intersect(written_, other);
    }
    if (const auto* loop = dyn_cast<clang::ForStmt>(code);
        loop != nullptr && counterOf(loop) != nullptr &&
        !contains(loop->getInit(), [&](const clang::Stmt* each) {
          return variableOf(each) != nullptr && variableOf(each) != counterOf(loop);
        }))
      counters_.insert(counterOf(loop));
    if (assignedBy(code) != nullptr) return visitAssignment(code);
    if (isa<clang::DeclRefExpr>(code) && !written_.contains(variableOf(code)))
      exposed_.insert(variableOf(code));
    for (const clang::Stmt* part : partsOf(code)) visit(part);
    const auto* call = dyn_cast<clang::CallExpr>(code);
    if (const clang::FunctionDecl* callee = call != nullptr ? visibleTarget(unit_.context, call) : nullptr)
      enter(callee->getBody(),
            !callee->isConstexpr() && !callee->isTemplateInstantiation() &&
                !unit_.context.getSourceManager().isInSystemHeader(callee->getBody()->getBeginLoc()));
  }

  void visitAssignment(const clang::Stmt* code) {
    const auto* assignment = dyn_cast<clang::BinaryOperator>(code);
    const bool isPlain = assignment != nullptr && !assignment->isCompoundAssignmentOp();
    const clang::Expr* target = assignedBy(code)->IgnoreParens();
    if (assignment != nullptr) visit(assignment->getRHS());
    bool isScattered = false;
    const clang::Expr* root = target;
    for (; takenFrom(root) != nullptr && !takenFrom(root)->getType()->isPointerType(); root = takenFrom(root))
      if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(root)) {
        visit(element->getIdx());
        isScattered |= !constantOf(unit_.context, element->getIdx()) &&
                       contains(element->getIdx(), [&](const clang::Stmt* each) {
                         return isa<clang::CallExpr>(each) ||
                                (variableOf(each) != nullptr && !counters_.contains(variableOf(each)));
                       });
      }
    const clang::VarDecl* variable = variableOf(root);
    if (variable == nullptr || !isPlain) visit(root);
    if (variable == nullptr) return;
    written_.insert(variable);
    Writes& known = writes[variable];
    ++known.count;
    known.isScattered |= isScattered;
    const auto isDistributed = [&](const clang::Stmt* each) {
      return mapping_.find(dyn_cast<clang::Expr>(each)) != nullptr;
    };
    if (mayEdit_ && isPlain && isPlainText(code) && isPlainText(target) && !target->refersToBitField() &&
        !target->HasSideEffects(unit_.context) && !contains(target, isDistributed))
      known.editable.push_back(assignment);
  }

  const Unit& unit_;
  const Mapping& mapping_;
  std::set<const clang::Stmt*> entered_;
  llvm::DenseSet<const clang::VarDecl*> written_, exposed_, counters_;
  bool mayEdit_ = false;
};

bool isInClause(const Placed& placed, const clang::VarDecl* variable) {
  return mentions(placed.marker, variable) ||
         (placed.parent != nullptr && isInClause(*placed.parent, variable));
}

/// Whether it is one of the loop's surroundings, and its bytes mean the same on every node.
bool canTravel(const Unit& unit, const Mapping& mapping, const Placed& placed,
               const clang::VarDecl* variable) {
  constexpr long kMostBytes = 64L * 1024;
  const clang::QualType type = variable->getMostRecentDecl()->getType();
  return (variable->isFileVarDecl() || variable->getParentFunctionOrMethod() == placed.function) &&
         !unit.isWithin(at(variable), placed.body) && mapping.firstOf(variable) == nullptr &&
         variable->getTLSKind() == clang::VarDecl::TLS_None &&
         variable->getStorageClass() != clang::SC_Register && !type->isIncompleteType() &&
         !type->isVariablyModifiedType() && !type->isPointerType() && !type->isReferenceType() &&
         !holdsPointers(unit.context, type) &&
         unit.context.getTypeSizeInChars(type).getQuantity() <= kMostBytes;
}

}  // namespace

LastWriters followLastWriters(Unit& unit, const Mapping& mapping, const Placed& placed,
                              const std::vector<NestLoop>& nest, const DeviceKernel* kernel,
                              bool isWholeProgram) {
  const Temporaries temporaries(unit, mapping, nest.back().statement->getBody());
  const auto isNeeded = [&](const clang::VarDecl* variable) {
    if (kernel != nullptr) return kernel->lastValues.restored.contains(variable);
    return !isInClause(placed, variable) && !unit.isReducedApart(variable) &&
           temporaries.isTemporary(variable) && canTravel(unit, mapping, placed, variable) &&
           (mayBeReadUnnamed(unit, placed, variable, isWholeProgram) ||
            (isAggregate(variable) &&
             Liveness(unit).readAfter(placed.function, nest.front().statement, variable) != nullptr));
  };
  LastWriters text;
  // Some nodes may run the kernel, so this must communicate only where that does.
  const bool mirrorsKernel = kernel != nullptr && !unit.isChecked;
  llvm::SetVector<const clang::VarDecl*> watched;
  std::map<const clang::VarDecl*, int> stores;
  for (const auto& [variable, writes] : temporaries.writes) {
    stores[variable] = writes.count;
    if (mirrorsKernel ? kernel->lastValues.kept.contains(variable) : isNeeded(variable))
      watched.insert(variable);
  }
  if (mirrorsKernel) {
    for (const clang::VarDecl* variable : privatisedBy(*kernel))
      if (kernel->lastValues.kept.contains(variable)) watched.insert(variable);
    text.after = kernel->lastValues.counters;
  } else {
    Counters counters(unit, placed, nest, stores);
    for (const NestLoop& loop : llvm::reverse(nest))
      if (!loop.declaresIndex && mayBeReadUnnamed(unit, placed, loop.index, isWholeProgram))
        text.after += counters.lastValueText(loop.index).value_or("");
  }

  const std::vector<std::string> numbers = iterationNumbersOf(unit, placed, nest);
  for (const clang::VarDecl* variable : watched) {
    if (!canTravel(unit, mapping, placed, variable)) continue;
    const MemoryText memory = unit.memoryOf(variable, placed.function, placed.directive.where);
    text.before +=
        fmt::format(" xmp_rt_loop_watch((long){}, {}, {});", memory.address, memory.bytes, numbers.size());
    text.eachIteration = fmt::format(" xmp_rt_loop_iteration({});", unit.list("long", numbers));
    for (const clang::BinaryOperator* assignment : temporaries.writes.lookup(variable).editable)
      unit.source.around(assignment->getSourceRange(),
                         fmt::format("(xmp_rt_loop_wrote((long)&({0}), (long)sizeof({0})), ",
                                     unit.source.originalText(assignment->getLHS()->getSourceRange())),
                         ")");
  }
  return text;
}

}  // namespace xmp
