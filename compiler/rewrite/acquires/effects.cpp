#include "rewrite/acquires/effects.h"

#include "analysis/library_calls.h"
#include "rewrite/acquires/overwriting.h"
#include "sema/nest.h"

namespace xmp {
namespace {

using Kind = Region::Kind;

/// The types that a statement spells out itself.
std::vector<clang::QualType> typesWrittenIn(const clang::Stmt* statement) {
  if (const auto* cast = dyn_cast<clang::ExplicitCastExpr>(statement)) return {cast->getTypeAsWritten()};
  if (isa<clang::CompoundLiteralExpr, clang::VAArgExpr>(statement))
    return {llvm::cast<clang::Expr>(statement)->getType()};
  if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(statement);
      size != nullptr && size->isArgumentType())
    return {size->getArgumentType()};
  std::vector<clang::QualType> types;
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement))
    for (const clang::Decl* each : declarations->decls()) {
      if (const auto* variable = dyn_cast<clang::VarDecl>(each)) types.push_back(variable->getType());
      if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(each))
        types.push_back(alias->getUnderlyingType());
    }
  return types;
}

class Scan {
 public:
  Scan(const FileFacts& file, const Statements& code, const clang::FunctionDecl* function, Location where)
      : file_(file),
        context_(file.program.context),
        changes_(file.program, file.escapes, file.acquiring, code),
        locator_(file.program, file.mapping, file.editor.printer, changes_, code, function, where) {
    if (code.size() == 1) certain_ = certainWritesOf(context_, locator_, code.front());
  }

  Effects take() {
    const bool mayStop = calls_ > 0 || !effects_.unknowns.empty() || !effects_.acquiringCalls.empty();
    for (Effects::Use& use : effects_.uses) use.isOverwrite &= !mayStop && !isInexact_;
    // What the code also reads must come back to the host first.
    std::vector<Effects::Use> overwrites;
    for (Effects::Use& use : std::exchange(effects_.uses, {}))
      (use.isOverwrite ? overwrites : effects_.uses).push_back(std::move(use));
    llvm::append_range(effects_.uses, overwrites);
    return std::move(effects_);
  }

  void visit(const clang::Stmt* statement) {
    if (statement == nullptr) return;
    if (file_.program.followsOpenMp(statement))
      effects_.unknowns.push_back({at(statement), "an OpenMP clause may touch any data", true});
    for (const clang::QualType type : typesWrittenIn(statement)) visitSizes(type);
    if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(statement);
        size != nullptr && !size->isArgumentType() && !size->getTypeOfArgument()->isVariablyModifiedType())
      return;
    if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) return visitLoop(loop);
    if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(statement); loop != nullptr && visitRange(loop))
      return;
    if (isMarker(statement)) return visitMarker(llvm::cast<clang::CallExpr>(statement));
    if (file_.program.isCxx) visitCxx(statement);
    if (endsLoudly(statement)) {
      effects_.callsUnseen = true;
      effects_.unknowns.push_back({at(statement),
                                   isa<clang::CXXDeleteExpr>(statement)
                                       ? "this may free any data"
                                       : "this variable's cleanup may touch any data",
                                   true});
    }
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* each : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(each)) locator_.declare(variable);
    }
    for (const clang::Stmt* child : partsOf(statement)) visit(child);

    if (const clang::Expr* target = assignedBy(statement)) access(target, true);
    if (const auto* cast = dyn_cast<clang::CastExpr>(statement);
        cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue)
      readEach(cast->getSubExpr());
    if (isa<clang::CallExpr, clang::CXXConstructExpr>(statement))
      visitCall(llvm::cast<clang::Expr>(statement));
    if (isa<clang::AsmStmt, clang::AtomicExpr>(statement))
      effects_.unknowns.push_back({at(statement), "this code may touch any data", true});
  }

 private:
  /// The lengths in a variably modified type are evaluated where it is written.
  void visitSizes(clang::QualType type) {
    for (type = type.IgnoreParens(); type->isVariablyModifiedType() && !isa<clang::TypedefType>(type);
         type = type.IgnoreParens()) {
      if (const auto* of = dyn_cast<clang::TypeOfExprType>(type)) return visit(of->getUnderlyingExpr());
      const clang::ArrayType* array = context_.getAsArrayType(type);
      if (const auto* variable = llvm::dyn_cast_or_null<clang::VariableArrayType>(array))
        visit(variable->getSizeExpr());
      if (array == nullptr && !type->isPointerType()) return;
      type = array != nullptr ? array->getElementType() : type->getPointeeType();
    }
  }

  /// The runtime sees to a directive's arrays. Host code reads the other operands, and may write them.
  void visitMarker(const clang::CallExpr* marker) {
    const bool writes =
        file_.program.writesOperands(marker) || !file_.program.directiveOf(marker).reductions.empty();
    for (const clang::Expr* argument : marker->arguments()) {
      const clang::Expr* operand = operandOf(argument);
      visit(file_.program.isCxx ? operand : argument);
      if (operand->isGLValue() && !operand->getType()->isArrayType() && !containerOf(operand->getType()))
        access(operand, writes);
    }
  }

  void visitCxx(const clang::Stmt* statement) {
    const auto* expr = dyn_cast<clang::Expr>(statement);
    // A temporary may be gone before what a launcher has done to it is downloaded.
    effects_.callsUnseen |= isa<clang::CXXBindTemporaryExpr>(statement) && !isInert(expr->getType());
    const auto* made = dyn_cast<clang::CXXNewExpr>(statement);
    // Its first use may run its initialiser.
    const clang::VarDecl* named = isa<clang::DeclRefExpr>(statement) ? variableOf(statement) : nullptr;
    const bool mayInitialise = named != nullptr && named->getTLSKind() == clang::VarDecl::TLS_Dynamic &&
                               named->isFileVarDecl() && !named->hasConstantInitialization() &&
                               (named->hasInit() || named->getDefinition() == nullptr);
    if (mayInitialise ||
        (made != nullptr && (made->getNumPlacementArgs() > 0 ||
                             !made->getOperatorNew()->isReplaceableGlobalAllocationFunction())) ||
        isa<clang::CXXInheritedCtorInitExpr>(statement)) {
      effects_.callsUnseen = true;
      effects_.unknowns.push_back({at(statement), "this code may touch any data", true});
    }
    if (const auto* copy = dyn_cast<clang::ArrayInitLoopExpr>(statement))
      access(copy->getCommonExpr()->getSourceExpr(), false);
  }

  /// False unless the range is an array or a container.
  bool visitRange(const clang::CXXForRangeStmt* loop) {
    const clang::Expr* range = loop->getRangeInit();
    const clang::VarDecl* element = loop->getLoopVariable();
    const std::optional<Container> container = containerOf(range->getType());
    const clang::QualType type = element->getType().getNonReferenceType();
    if ((!container && !range->getType()->isArrayType()) || !type.isTriviallyCopyableType(context_) ||
        holdsPointers(context_, type))
      return false;
    visit(loop->getInit());
    visit(range);
    const bool writes = element->getType()->isReferenceType() && !type.isConstQualified();
    container ? use(locator_.elementOf(range, *container, nullptr), bytesOf(context_, container->element),
                    writes, range)
              : access(range, writes);
    element->getType()->isReferenceType() ? locator_.bindHarmless(element) : void();
    isInexact_ = true;
    visit(loop->getBody());
    return true;
  }

  /// In C++, a choice between lvalues is one too.
  void readEach(const clang::Expr* lvalue) {
    const auto* choice = dyn_cast<clang::ConditionalOperator>(lvalue->IgnoreParenNoopCasts(context_));
    if (choice == nullptr) return access(lvalue, false);
    readEach(choice->getTrueExpr());
    readEach(choice->getFalseExpr());
  }

  /// An unsigned index may reach a `!=` bound by wrapping.
  std::optional<NestLoop> countedLoop(const clang::ForStmt* loop) const {
    const std::optional<NestLoop> counted = countedLoopOf(context_, loop);
    if (!counted || !counted->constantStep || context_.getIntWidth(counted->index->getType()) < 32)
      return std::nullopt;
    const auto* test = llvm::cast<clang::BinaryOperator>(loop->getCond()->IgnoreParenImpCasts());
    return test->isEqualityOp() && counted->bound->getType()->isUnsignedIntegerType() ? std::nullopt
                                                                                      : counted;
  }

  void visitLoop(const clang::ForStmt* loop) {
    for (const clang::Stmt* part : {loop->getInit(), static_cast<const clang::Stmt*>(loop->getCond())})
      visit(part);
    const std::optional<NestLoop> counted = countedLoop(loop);
    const auto isEntry = [](const clang::Stmt* each) { return isa<clang::LabelStmt>(each); };
    if (counted && !contains(loop->getBody(), isEntry) &&
        Changes(file_.program, file_.escapes, file_.acquiring, {loop->getBody(), loop->getCond()})
            .spares(counted->index)) {
      const HostRange from = locator_.magnitude(counted->from);
      const HostRange to = locator_.magnitude(counted->bound)
                               .with(counted->descending ? '+' : '-', counted->inclusive ? 0 : 1);
      locator_.withCounter(counted->index, counted->descending ? to.with('~', from) : from.with('~', to),
                           [&] { visit(loop->getBody()); });
    } else {
      isInexact_ = true;
      visit(loop->getBody());
    }
    visit(loop->getInc());
  }

  void access(const clang::Expr* lvalue, bool write) {
    if (lvalue->getType()->isAtomicType() || lvalue->getType().isVolatileQualified())
      effects_.unknowns.push_back({at(lvalue), "this may tell another thread to touch any data", true});
    use(locator_.lvalue(lvalue), locator_.sizeOf(lvalue), write, lvalue);
  }

  void use(const Region& region, const HostRange& bytes, bool write, const clang::Expr* expr) {
    const Location where = at(expr);
    // A distributed array has shadows between its rows, and may number them anew.
    const bool isOverwrite = certain_.contains(expr) &&
                             file_.mapping.find(Subscripted(expr).base) == nullptr &&
                             file_.mapping.owned(region.variable) == nullptr;
    if (region.kind == Kind::Unknown)
      effects_.unknowns.push_back({where, "this pointer may point to any data", write});
    if (region.kind == Kind::Object || region.kind == Kind::Pointer)
      effects_.uses.push_back(
          {region.moved(HostRange(0).with('~', bytes.with('-', 1))), write, false, where, isOverwrite});
  }

  void visitLibraryCall(const clang::Expr* call, const LibraryCall& library) {
    effects_.waits |= library.waits;
    for (const clang::Expr* object : library.objects)
      if (!isInert(object->getType()) || object->getType()->isScalarType() ||
          object->getType().isTriviallyCopyableType(context_))
        access(object, !object->getType().isConstQualified());
    if (library.releases && isReplaceable(file_.program, llvm::cast<clang::CallExpr>(call)) &&
        !changes_.isConcurrent())
      return;
    Region first;
    for (const auto& [argument, write, isString, factors] : llvm::reverse(library.uses)) {
      first = locator_.pointer(argument);
      HostRange bytes = factors.empty() ? HostRange() : 1;
      for (const clang::Expr* factor : factors) bytes = bytes.with('*', locator_.magnitude(factor));
      if (isString && first.kind == Kind::Pointer && first.offsets.text() == HostRange(0).text()) {
        effects_.uses.push_back({first, false, true, at(argument)});
      } else {
        use(first, bytes, write, argument);
      }
      first = first.moved(HostRange(0).with('~', bytes.with('-', 1)));
    }
    if (library.releases) effects_.unknowns.push_back({at(call), "this call may free any data", true});
    if (library.comparison != nullptr)
      enter(call, library.comparison->getCanonicalDecl(),
            [&](unsigned) { return Locator::Value{{}, first}; });
  }

  void visitCall(const clang::Expr* call) {
    if (containerCallOf(call)) return;
    if (isTrivialCall(call)) {
      const Arguments arguments(call);
      for (const clang::Expr* source : arguments.values) readEach(source);
      if (arguments.object != nullptr && arguments.object->isGLValue()) access(arguments.object, true);
      if (arguments.object != nullptr && arguments.object->isPRValue())
        use(locator_.pointer(arguments.object), {}, true, call);
      return;
    }
    if (const auto library = libraryCallOf(context_, call)) return visitLibraryCall(call, *library);
    const clang::FunctionDecl* target = visibleTarget(context_, call);
    // What a constructor or a destructor does around its body has no acquires.
    if (llvm::isa_and_nonnull<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(target) &&
        (file_.acquiring.contains(target) || isa<clang::CXXDestructorDecl>(target)))
      target = nullptr;
    if (target != nullptr)
      return enter(call, target, [&](unsigned position) { return locator_.argument(call, position); });
    const auto* made = dyn_cast<clang::CXXConstructExpr>(call);
    visitUnseen(call, made != nullptr ? made->getConstructor() : calleeOf(call));
  }

  void visitUnseen(const clang::Expr* call, const clang::FunctionDecl* callee) {
    effects_.callsUnseen = true;
    effects_.unknowns.push_back({at(call),
                                 callee == nullptr
                                     ? "a call through a pointer may touch any data"
                                     : fmt::format("'{}' is not {} and may touch any data", nameOf(callee),
                                                   callee->hasBody() ? "followed" : "visible"),
                                 callee == nullptr || !callee->hasAttr<clang::PureAttr>()});
  }

  /// Each call is followed with its own arguments, until there have been too many.
  void enter(const clang::Expr* call, const clang::FunctionDecl* callee,
             const std::function<Locator::Value(unsigned)>& argumentOf) {
    constexpr int kMostCalls = 200;
    // Either this body runs, or one that is not visible.
    if (callee->hasBody() && isWeak(callee)) visitUnseen(call, callee);
    if (file_.acquiring.contains(callee)) {
      effects_.acquiringCalls.push_back(llvm::cast<clang::CallExpr>(call));
      effects_.acquiresInCallee |= !open_.empty() || callee != calleeOf(call);
      return;
    }
    if (!callee->hasBody()) return visitUnseen(call, callee);
    if (enteredBlind_.contains(callee)) return;
    const bool isBlind = open_.contains(callee) || ++calls_ > kMostCalls;
    if (isBlind) enteredBlind_.insert(callee);
    const auto entry = open_.insert(callee);
    locator_.within(
        callee, isBlind ? Locator::Value() : locator_.objectOf(call),
        [&](unsigned position) { return isBlind ? Locator::Value() : argumentOf(position); },
        [&] {
          for (const clang::Stmt* part : codeOf(callee)) visit(part);
        });
    open_.erase(entry);
  }

  const FileFacts& file_;
  const clang::ASTContext& context_;
  Changes changes_;
  Locator locator_;
  std::multiset<const clang::FunctionDecl*> open_;
  Functions enteredBlind_;  ///< Scanned with nothing known of their arguments, which covers every call.
  int calls_ = 0;
  std::set<const clang::Expr*> certain_;
  bool isInexact_ = false;  ///< Some counter has no known range.
  Effects effects_;
};

}  // namespace

bool isReplaceable(const Program& program, const clang::CallExpr* call) {
  const clang::Expr* name = call->getCallee()->IgnoreParenImpCasts();
  return isPlainText(name) && !program.mayBeDuplicated(at(call)) &&
         !identifierOf(calleeOf(call)).starts_with("__");
}

Effects effectsOf(const FileFacts& file, const Statements& code, const clang::FunctionDecl* function,
                  Location where) {
  Scan scan(file, code, function, where);
  for (const clang::Stmt* statement : code) scan.visit(statement);
  return scan.take();
}

}  // namespace xmp
