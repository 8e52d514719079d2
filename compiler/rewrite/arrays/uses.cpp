#include <llvm/Support/SaveAndRestore.h>

#include "rewrite/arrays/builtin_calls.h"
#include "rewrite/arrays/declarations.h"
#include "rewrite/arrays/probes.h"
#include "rewrite/arrays/stored_subscripts.h"
#include "rewrite/arrays/uses.h"

namespace xmp {
namespace {

using namespace host;

class Uses {
 public:
  Uses(const Program& program, const Mapping& mapping, Editor& editor, Reporter& reporter, bool isChecked)
      : program_(program),
        mapping_(mapping),
        editor_(editor),
        reporter_(reporter),
        sources_(program.context.getSourceManager()),
        subscripts_(program, mapping, editor, isChecked) {
    if (isChecked) probes_.emplace(program, mapping, editor, reporter);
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
    for (const clang::Expr* name : program_.arrayNames)
      if (const auto array = byPlace.find(at(variableOf(name)));
          array != byPlace.end() && !handled_.contains(at(name)))
        reporter_.attempt([&] { measure(*array->second, name); });
    for (const clang::UsingDecl* each : program_.usings)
      if (each->shadow_size() == 1 &&
          byPlace.contains(at(each->shadow_begin()->getTargetDecl()->getCanonicalDecl())))
        reporter_.attempt([&] { editor_.source.replace(each->getLocation(), shapeName(each)); });
  }

 private:
  clang::SourceLocation spellingPlaceOf(const clang::Expr* name) const {
    return sources_.getSpellingLoc(name->getExprLoc());
  }
  void attempt(const std::function<void()>& action) { editor_.within(function_, action); }

  void visit(const clang::Stmt* statement, const clang::Stmt* parent) {
    if (statement == nullptr) return;
    visitWithin(statement, parent);
    if (probes_) probes_->insertAround(statement);
  }

  void visitWithin(const clang::Stmt* statement, const clang::Stmt* parent) {
    if (const Placed* placed = program_.placedAt(statement)) return visitDirective(*placed);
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
          narrowed_ +
              (operand == cost || lendsOwnPart || program_.writesOperands(placed.marker) ? narrows : 0));
      const bool isWhole = mapping_.find(operand) != nullptr;
      if (isWhole) handled_.insert(at(operand));
      for (const clang::Stmt* part :
           isWhole ? partsOf(operand) : llvm::SmallVector<const clang::Stmt*, 4>{operand}) {
        visit(part, placed.marker);
        if (!contains(part, [&](const clang::Stmt* each) {
              return mapping_.find(dyn_cast<clang::Expr>(each)) != nullptr;
            }))
          continue;
        editor_.printer.editedOperands.insert(operand);
        if (operand != cost && operand->getBeginLoc() == decode(placed.directive.where))
          attempt([&] { throw unsupported(at(operand), "a distributed array in an index's offset"); });
      }
    }
    const llvm::SaveAndRestore narrowed(narrowed_, narrowed_ + narrows);
    const llvm::SaveAndRestore divided(isInDividedLoop_,
                                       isInDividedLoop_ || (placed.directive.isLoop() && narrows > 0));
    visit(placed.body, placed.statement);
  }

  void visitCaptures(const clang::LambdaExpr* lambda) {
    for (const auto& [capture, init] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
      if (lambda->isInitCapture(&capture)) visit(init, lambda);
      const DistributedArray* array =
          capture.capturesVariable() ? mapping_.owned(capture.getCapturedVar()) : nullptr;
      if (array == nullptr || capture.isImplicit()) continue;
      handled_.insert(at(capture.getLocation()));
      attempt([&] { editor_.source.replace(capture.getLocation(), shapeName(array->declaration)); });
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
    attempt([&] {
      editor_.source.requirePlain(call->getBeginLoc());
      editor_.replaceName(call, valueOfBuiltin(program_, mapping_, function_, call, parent));
    });
  }

  /// The shape of an Owned array, qualified as its name is here.
  Code shapeAt(const DistributedArray& array, const clang::Expr* use) {
    const auto* reference = dyn_cast<clang::DeclRefExpr>(use);
    const auto* access = dyn_cast<clang::MemberExpr>(use);
    if (reference != nullptr ? !reference->hasQualifier() : access->isImplicitAccess()) return shapeOf(array);
    return shapeOf(array, editor_.source.originalText(
                              reference != nullptr
                                  ? reference->getQualifierLoc().getSourceRange()
                                  : clang::SourceRange(access->getBeginLoc(), access->getOperatorLoc())));
  }

  void measure(const DistributedArray& array, const clang::Expr* name) {
    // A system macro, such as assert, may use its argument in both ways. What serves for the value has the
    // right type.
    if (evaluated_.contains(spellingPlaceOf(name))) {
      if (sized_.contains(at(name)))
        editor_.source.refuseInMacro(
            name->getExprLoc(),
            "a system macro that takes both the size and the elements of a distributed array");
      return;
    }
    editor_.source.requirePlain(name->getExprLoc());
    editor_.replaceName(name, shapeAt(array, name));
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
        isAliased(array) && (given > 0 || (isWholeBeyond && !isa<clang::UnaryOperator>(parent)));
    if (usesAlias && !array.isLocal() && aliased_.insert(&array).second)
      editor_.atEntry(function_, aliasOf(array));
    if (!usesAlias || !isWholeBeyond) editor_.source.requirePlain(use.base->getExprLoc());
    // A macro's definition, or a template, is edited once, however often it is used.
    const bool isEdited = !evaluated_.insert(spellingPlaceOf(use.base)).second;
    subscripts_.rewrite(array, expr);
    if (isEdited || (usesAlias && isWholeBeyond)) return;

    const llvm::SaveAndRestore<const clang::FunctionDecl*> once(editor_.source.instance, nullptr);
    const Descriptor descriptor = descriptorOf(array);
    // The text is taken now, before the name is replaced.
    const Code shape = array.isOwned() ? shapeAt(array, use.base) : word(editor_.source.textOf(use.base));
    if (given == 0)
      return editor_.replaceName(use.base,
                                 prefix("*", cast(typeOf(address(shape)), descriptor[MEMBER(data)])));
    if (!usesAlias) editor_.replaceName(use.base, originOf(array, shape, descriptor));
    if (given >= array.movedRank() || (isWholeBeyond && !program_.isCxx)) return;
    // Like the array's own name, this stands for the start of the node's part.
    Code lowest = hole();
    for (size_t axis = given; axis < array.movedRank(); ++axis)
      lowest = host::subscript(lowest, descriptor[MEMBER(lower)][axis]);
    editor_.surround(expr, cast(typeOf(address(firstElement(shape, given + 1))), address(lowest)));
  }

  /// What takes global subscripts.
  Code originOf(const DistributedArray& array, const Code& shape, const Descriptor& descriptor) const {
    const size_t rank = array.movedRank();
    const Code element = typeOf(firstElement(shape, rank));
    const Code origin = array.isOwned()
                            ? descriptor[MEMBER(origin)]
                            : as<void*>(binary(ir::Op::Sub, as<char*>(shape), descriptor[MEMBER(skipped)]));
    if (program_.isCxx && rank > 1)
      return call(instance("xmp_rt_view", {element, Int(rank)}), {origin, descriptor});
    const Code rows = cast(words({element, withStoredRows(prefix("*", {}), array, descriptor)}), origin);
    // C89 has no arrays of variable length.
    return rank > 1 ? prefix("__extension__ ", rows) : rows;
  }

  void check(const DistributedArray& array, const Subscripted& use, const clang::Stmt* parent) {
    const std::string name = nameOf(array.declaration);
    if (function_ == nullptr && !program_.isCxx && array.isOwned())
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
      reporter_.warn(
          Warning::Ownership,
          {at(use.base), fmt::format("every node uses '{}' here, but holds only its own part; put this in a "
                                     "'loop' or a 'task' that is 'on' the owner",
                                     name)});
  }

  /// Whether it is a call such as `get(x, index[i])` that does not align its parameter.
  bool takesLoadedIndex(const clang::Stmt* user, const DistributedArray& array) const {
    const clang::FunctionDecl* callee = calleeOf(user) != nullptr ? calleeOf(user)->getDefinition() : nullptr;
    const auto isAligned = [&](const clang::ParmVarDecl* each) { return mapping_.firstOf(each) != nullptr; };
    if (callee == nullptr || llvm::any_of(callee->parameters(), isAligned)) return false;
    return array.axes[0].distributed && contains(user, [](const clang::Stmt* each) {
             return isa<clang::ArraySubscriptExpr>(each) &&
                    llvm::cast<clang::Expr>(each)->getType()->isIntegerType();
           });
  }

  /// The name alone is the address of this node's part, which code that was written for the whole array would
  /// overrun.
  void checkWhole(const DistributedArray& array, const clang::Expr* name, const clang::Stmt* parent) {
    const UserError overrun{
        at(name),
        fmt::format("'{}' alone is the address of this node's part, but this takes it for the whole array",
                    nameOf(array.declaration))};
    if (isInDividedLoop_ && takesLoadedIndex(parent, array)) reporter_.warn(Warning::Ownership, overrun);
    if (const auto* end = dyn_cast_or_null<clang::BinaryOperator>(parent);
        end != nullptr && end->getOpcode() == clang::BO_Add && array.axes[0].distributed &&
        array.axes[0].extent && constantOf(program_.context, end->getRHS()) == array.axes[0].extent)
      throw UserError(overrun);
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
    const long bytes = elements * bytesOf(program_.context, array.element);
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
          argument->getType()->isIntegerType() ? constantOf(program_.context, argument).value_or(0) : 0;
      return value > 0 && (value == elements || (isLibrary && value == bytes));
    };
    if ((isLibrary || callee != nullptr) && llvm::any_of(arguments.values, isGlobalSize))
      reporter_.warn(Warning::Ownership, overrun);
  }

  const Program& program_;
  const Mapping& mapping_;
  Editor& editor_;
  Reporter& reporter_;
  const clang::SourceManager& sources_;
  StoredSubscripts subscripts_;
  const clang::FunctionDecl* function_ = nullptr;
  std::set<const DistributedArray*> aliased_;  ///< In that function.
  std::optional<Probes> probes_;
  int narrowed_ = 0;
  bool isInDividedLoop_ = false;
  std::set<Location> handled_, sized_;
  std::set<clang::SourceLocation> evaluated_;
};

}  // namespace

void rewriteUses(const Program& program, const Mapping& mapping, Editor& editor, Reporter& reporter,
                 bool isChecked) {
  Uses uses(program, mapping, editor, reporter, isChecked);
  for (const clang::FunctionDecl* function : program.functions) uses.run(function, function->getBody());
  for (const clang::Expr* initialiser : program.initialisers) uses.run(nullptr, initialiser);
  uses.finish();
}

}  // namespace xmp
