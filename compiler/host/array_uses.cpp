#include <llvm/Support/SaveAndRestore.h>

#include "host/arrays.h"
#include "host/builtin_calls.h"
#include "host/probes.h"
#include "host/stored_subscripts.h"

namespace xmp {
namespace {

class Uses {
 public:
  Uses(Unit& unit, const Mapping& mapping)
      : unit_(unit),
        mapping_(mapping),
        sources_(unit.context.getSourceManager()),
        subscripts_(unit, mapping) {
    if (unit.isChecked) probes_.emplace(unit, mapping);
  }

  /// `function` is null for an initialiser that stands outside one.
  void run(const clang::FunctionDecl* function, const clang::Stmt* code) {
    function_ = function;
    aliased_.clear();
    subscripts_.enter(code);
    visit(code, nullptr);
  }

  /// What is never evaluated sees the declared type, so `sizeof` gives the global size.
  void finish() {
    std::map<Location, const DistributedArray*> byPlace;
    for (const DistributedArray& array : mapping_.arrays())
      if (array.isOwned()) byPlace[at(array.declaration)] = &array;
    for (const clang::Expr* name : unit_.arrayNames)
      if (const auto array = byPlace.find(at(variableOf(name)));
          array != byPlace.end() && !handled_.contains(at(name)))
        unit_.reporter.attempt([&] { measure(*array->second, name); });
    for (const clang::UsingDecl* each : unit_.usings)
      if (each->shadow_size() == 1 &&
          byPlace.contains(at(each->shadow_begin()->getTargetDecl()->getCanonicalDecl())))
        unit_.reporter.attempt([&] { unit_.source.replace(each->getLocation(), shapeName(each)); });
  }

 private:
  clang::SourceLocation spellingOf(const clang::Expr* name) const {
    return sources_.getSpellingLoc(name->getExprLoc());
  }
  void attempt(const std::function<void()>& action) { unit_.within(function_, action); }

  void visit(const clang::Stmt* statement, const clang::Stmt* parent) {
    if (statement == nullptr) return;
    visitWithin(statement, parent);
    if (probes_) probes_->insertAround(statement);
  }

  void visitWithin(const clang::Stmt* statement, const clang::Stmt* parent) {
    if (const Placed* placed = unit_.placedAt(statement)) return visitDirective(*placed);
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(statement)) return visitCaptures(lambda);
    if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(statement);
        size != nullptr && !size->isArgumentType())
      return visitMeasured(size->getArgumentExpr());
    if (const auto* call = dyn_cast<clang::CallExpr>(statement); call != nullptr && isBuiltinCall(call))
      return visitBuiltin(call, parent);
    const auto* expr = dyn_cast<clang::Expr>(statement);
    if (expr != nullptr && isa<clang::ArraySubscriptExpr, clang::DeclRefExpr, clang::MemberExpr>(expr)) {
      const Subscripted use(expr);
      const DistributedArray* array = mapping_.find(use.base);
      if (array == nullptr && !use.subscripts.empty() && mapping_.firstOf(declarationOf(use.base)) != nullptr)
        attempt([&] {
          throw UserError{at(use.base),
                          fmt::format("'{}' is aligned in another function; align it in this one too",
                                      nameOf(declarationOf(use.base)))};
        });
      if (array != nullptr) {
        for (const clang::Stmt* part : partsOf(use.base)) visit(part, use.base);
        for (const clang::Expr* subscript : use.subscripts) visit(subscript, expr);
        return attempt([&] { rewrite(*array, expr, parent); });
      }
    }
    for (const clang::Stmt* part : partsOf(statement))
      visit(part, isa<clang::CastExpr, clang::ParenExpr>(statement) ? parent : statement);
  }

  void visitDirective(const Placed& placed) {
    const bool lendsOwnPart = placed.directive.kind == Directive::Kind::HostData;
    const int narrows = placed.directive.on || lendsOwnPart ? 1 : 0;
    const clang::Expr* cost = placed.directive.cost ? placed[*placed.directive.cost] : nullptr;
    for (const clang::Expr* argument : placed.marker->arguments()) {
      const clang::Expr* operand = operandOf(argument);
      // A cost is evaluated for the node's own iterations, and a reduction's or a bcast's items by those that
      // it is on.
      const llvm::SaveAndRestore narrowed(
          narrowed_,
          narrowed_ + (operand == cost || lendsOwnPart || unit_.writesOperands(placed.marker) ? narrows : 0));
      const bool isWhole = mapping_.find(operand) != nullptr;
      if (isWhole) handled_.insert(at(operand));
      for (const clang::Stmt* part :
           isWhole ? partsOf(operand) : llvm::SmallVector<const clang::Stmt*, 4>{operand}) {
        visit(part, placed.marker);
        if (!contains(part, [&](const clang::Stmt* each) {
              return mapping_.find(dyn_cast<clang::Expr>(each)) != nullptr;
            }))
          continue;
        unit_.editedOperands.insert(operand);
        if (operand != cost && operand->getBeginLoc() == decode(placed.directive.where))
          attempt([&] { throw unsupported(at(operand), "a distributed array in an index's offset"); });
      }
    }
    const llvm::SaveAndRestore narrowed(narrowed_, narrowed_ + narrows);
    visit(placed.body, placed.statement);
  }

  void visitCaptures(const clang::LambdaExpr* lambda) {
    for (const auto& [capture, init] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
      if (lambda->isInitCapture(&capture)) visit(init, lambda);
      const DistributedArray* array =
          capture.capturesVariable() ? mapping_.owned(capture.getCapturedVar()) : nullptr;
      if (array == nullptr || capture.isImplicit()) continue;
      handled_.insert(at(capture.getLocation()));
      attempt([&] { unit_.source.replace(capture.getLocation(), shapeName(*array)); });
    }
  }

  void visitMeasured(const clang::Expr* operand) {
    const Subscripted use(operand);
    const DistributedArray* array = mapping_.find(use.base);
    if (array == nullptr) return;
    const auto rest = llvm::drop_begin(array->axes, std::min(use.subscripts.size(), array->axes.size()));
    if (array->hasVariableExtent && !llvm::all_of(rest, std::mem_fn(&DistributedArray::Axis::extent)))
      attempt([&] {
        throw unsupported(at(operand), "the size of a file-scope array whose extent is a variable");
      });
    if (array->isOwned() && use.subscripts.size() < array->movedRank()) sized_.insert(at(use.base));
  }

  void visitBuiltin(const clang::CallExpr* call, const clang::Stmt* parent) {
    if (const clang::Expr* operand = call->getArg(1)->IgnoreParenImpCasts();
        mapping_.find(operand) != nullptr)
      for (const clang::Stmt* part : partsOf(operand)) visit(part, operand);
    forEach<clang::Expr>(call, [&](const clang::Expr* each) { handled_.insert(at(each)); });
    attempt([&] { rewriteBuiltinCall(unit_, mapping_, function_, call, parent); });
  }

  /// The array's name as it is written here, with `name` in place of the last word.
  std::string renamed(const clang::Expr* use, const std::string& name) {
    const auto* reference = dyn_cast<clang::DeclRefExpr>(use);
    if (reference != nullptr)
      return (reference->hasQualifier()
                  ? unit_.source.originalText(reference->getQualifierLoc().getSourceRange())
                  : "") +
             name;
    const auto* member = llvm::cast<clang::MemberExpr>(use);
    return member->isImplicitAccess()
               ? name
               : unit_.source.originalText({member->getBeginLoc(), member->getOperatorLoc()}) + name;
  }

  void measure(const DistributedArray& array, const clang::Expr* name) {
    // A system macro, such as assert, may use its argument in both ways. What serves for the value has the
    // right type.
    if (evaluated_.contains(spellingOf(name))) {
      if (sized_.contains(at(name)))
        unit_.source.refuseInMacro(
            name->getExprLoc(),
            "a system macro that takes both the size and the elements of a distributed array");
      return;
    }
    unit_.source.requirePlain(name->getExprLoc());
    unit_.source.replaceName(name->getSourceRange(), "(*" + renamed(name, shapeName(array)) + ")");
  }

  void rewrite(const DistributedArray& array, const clang::Expr* expr, const clang::Stmt* parent) {
    Subscripted use(expr);
    for (; use.subscripts.size() > array.axes.size(); use = Subscripted(expr))
      expr = llvm::cast<clang::ArraySubscriptExpr>(expr->IgnoreParenImpCasts())->getBase();
    const size_t given = use.subscripts.size();
    handled_.insert(at(use.base));
    check(array, use, parent);
    if (given == 0 && !array.isOwned()) return;
    const bool isWholeBeyond =
        llvm::all_of(llvm::drop_begin(array.axes, given), std::mem_fn(&DistributedArray::Axis::isWhole));
    const bool usesAlias =
        isAliased(unit_, array) && (given > 0 || (isWholeBeyond && !isa<clang::UnaryOperator>(parent)));
    if (usesAlias && !array.isLocal() && aliased_.insert(&array).second)
      unit_.entries[function_] += "\n " + aliasOf(array);
    if (!usesAlias || !isWholeBeyond) unit_.source.requirePlain(use.base->getExprLoc());
    // A macro's definition, or a template, is edited once, however often it is used.
    const bool isEdited = !evaluated_.insert(spellingOf(use.base)).second;
    subscripts_.rewrite(array, expr);
    if (isEdited || (usesAlias && isWholeBeyond)) return;

    const llvm::SaveAndRestore<const clang::FunctionDecl*> once(unit_.source.instance, nullptr);
    const std::string descriptor = descriptorText(unit_, array);
    const std::string shape =
        array.isOwned() ? "(*" + renamed(use.base, shapeName(array)) + ")" : unit_.source.textOf(use.base);
    if (given == 0)
      return unit_.source.replaceName(use.base->getSourceRange(),
                                      fmt::format("(*(__typeof__(&{})){}->data)", shape, descriptor));
    if (!usesAlias)
      unit_.source.replaceName(use.base->getSourceRange(), originText(array, shape, descriptor));
    if (given >= array.movedRank() || (isWholeBeyond && !unit_.isCxx)) return;
    // Like the array's own name, this stands for the start of the node's part.
    std::string lowest;
    for (size_t axis = given; axis < array.movedRank(); ++axis)
      lowest += fmt::format("[{}->lower[{}]]", descriptor, axis);
    unit_.source.around(expr->getSourceRange(),
                        fmt::format("((__typeof__(&{}))&", firstElement(shape, given + 1)), lowest + ")");
  }

  /// What takes global subscripts.
  std::string originText(const DistributedArray& array, const std::string& shape,
                         const std::string& descriptor) const {
    const size_t rank = array.movedRank();
    const std::string type = fmt::format("__typeof__({})", firstElement(shape, rank));
    const std::string origin = array.isOwned()
                                   ? descriptor + "->origin"
                                   : fmt::format("(void *)((char *){} - {}->skipped)", shape, descriptor);
    if (unit_.isCxx && rank > 1)
      return fmt::format("(xmp_rt_view<{}, {}>({}, {}))", type, rank, origin, descriptor);
    std::string inner;
    for (size_t axis = 1; axis < rank; ++axis) inner += fmt::format("[{}->extent[{}]]", descriptor, axis);
    return fmt::format("(({} {}){})", type, rank > 1 ? "(*)" + inner : "*", origin);
  }

  void check(const DistributedArray& array, const Subscripted& use, const clang::Stmt* parent) {
    const std::string name = nameOf(array.declaration);
    if (function_ == nullptr && !unit_.isCxx && array.isOwned())
      throw UserError{at(use.base), fmt::format("the distributed array '{}' has no fixed address", name)};
    const bool isEverywhere = array.isEverywhere();
    if (use.subscripts.empty()) return isEverywhere ? void() : checkWhole(array, use.base, parent);
    if (!mapping_.isAvailable(array, at(use.base)))
      throw unsupported(at(use.base),
                        fmt::format("using '{}' before its '{}' or outside that directive's block", name,
                                    array.completion().directive.name));
    // Other functions may be called from a loop or a task.
    const bool isElement = use.subscripts.size() == array.axes.size();
    if (function_ != nullptr && function_->isMain() && narrowed_ == 0 && !isEverywhere && isElement)
      unit_.reporter.warn(
          Warning::Ownership,
          {at(use.base), fmt::format("every node uses '{}' here, but holds only its own part; put this in a "
                                     "'loop' or a 'task' that is 'on' the owner",
                                     name)});
  }

  /// The name alone is the address of this node's part, which code that was written for the whole array would
  /// overrun.
  void checkWhole(const DistributedArray& array, const clang::Expr* name, const clang::Stmt* parent) {
    const UserError overrun{
        at(name),
        fmt::format("'{}' alone is the address of this node's part, but this takes it for the whole array",
                    nameOf(array.declaration))};
    const auto* call = dyn_cast_or_null<clang::CallExpr>(parent);
    const auto* declarations = dyn_cast_or_null<clang::DeclStmt>(parent);
    if (array.isOwned() && declarations != nullptr && declarations->isSingleDecl() &&
        llvm::cast<clang::VarDecl>(declarations->getSingleDecl())->getType()->isReferenceType())
      throw UserError(overrun);
    if (call == nullptr || calleeOf(call) == nullptr) return;
    const Arguments arguments(call);
    const clang::FunctionDecl* callee = calleeOf(call)->getDefinition();
    const auto isMeasure = [&](const clang::Stmt* each) {
      const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(each);
      return size != nullptr && !size->isArgumentType() && array.isOwned() &&
             declarationOf(size->getArgumentExpr()) == array.declaration;
    };
    long elements = 1;
    for (const DistributedArray::Axis& axis : array.axes) elements *= axis.extent.value_or(0);
    const long bytes = elements * unit_.context.getTypeSizeInChars(array.element).getQuantity();
    for (const auto& [position, argument] : llvm::enumerate(arguments.values)) {
      if (argument->IgnoreParenCasts() != name) continue;
      if (callee != nullptr && position < callee->getNumParams() &&
          mapping_.firstOf(callee->getParamDecl(position)) != nullptr)
        return;
      if (array.isOwned() && argument->isGLValue()) throw UserError(overrun);
    }
    const bool isLibrary = sources_.isInSystemHeader(calleeOf(call)->getMostRecentDecl()->getLocation());
    if (isLibrary && contains(call, isMeasure)) throw UserError(overrun);
    const auto isGlobalSize = [&](const clang::Expr* argument) {
      const long value =
          argument->getType()->isIntegerType() ? constantOf(unit_.context, argument).value_or(0) : 0;
      return value > 0 && (value == elements || (isLibrary && value == bytes));
    };
    if ((isLibrary || callee != nullptr) && llvm::any_of(arguments.values, isGlobalSize))
      unit_.reporter.warn(Warning::Ownership, overrun);
  }

  Unit& unit_;
  const Mapping& mapping_;
  const clang::SourceManager& sources_;
  StoredSubscripts subscripts_;
  const clang::FunctionDecl* function_ = nullptr;
  std::set<const DistributedArray*> aliased_;  ///< In that function.
  std::optional<Probes> probes_;
  int narrowed_ = 0;
  std::set<Location> handled_, sized_;
  std::set<clang::SourceLocation> evaluated_;
};

}  // namespace

void rewriteUses(Unit& unit, const Mapping& mapping) {
  Uses uses(unit, mapping);
  for (const clang::FunctionDecl* function : unit.functions) uses.run(function, function->getBody());
  for (const clang::Expr* initialiser : unit.initialisers) uses.run(nullptr, initialiser);
  uses.finish();
}

}  // namespace xmp
