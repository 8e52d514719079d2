#include "analysis/changes.h"

#include "analysis/library_calls.h"

namespace xmp {
namespace {

/// What `&` or an array's decay takes the address of.
const clang::Expr* addressed(const clang::Stmt* statement) {
  if (const auto* cast = dyn_cast<clang::CastExpr>(statement))
    return cast->getCastKind() == clang::CK_ArrayToPointerDecay ? cast->getSubExpr() : nullptr;
  return addressTakenBy(statement);
}

/// What holds an element or a member, unless a pointer leads to it.
const clang::Expr* holderOf(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParenImpCasts();
  if (const auto call = containerCallOf(lvalue))
    return call->container.kind == Container::Kind::Array && call->object->isGLValue() ? call->object
                                                                                       : nullptr;
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue))
    return member->isArrow() ? nullptr : member->getBase();
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue);
  return element != nullptr ? addressed(element->getBase()->IgnoreParens()) : nullptr;
}

/// The lvalues that a C++ lvalue may be.
void addChoices(const clang::Expr* lvalue, std::vector<const clang::Expr*>& choices) {
  lvalue = unwrapped(lvalue)->IgnoreParenCasts();
  const auto* comma = dyn_cast<clang::BinaryOperator>(lvalue);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(lvalue)) {
    addChoices(choice->getTrueExpr(), choices);
    return addChoices(choice->getFalseExpr(), choices);
  }
  if (comma != nullptr && comma->isCommaOp()) return addChoices(comma->getRHS(), choices);
  if (const clang::Expr* inner = assignedBy(lvalue) != nullptr ? assignedBy(lvalue) : forwardedBy(lvalue))
    return addChoices(inner, choices);
  choices.push_back(lvalue);
}

}  // namespace

std::vector<const clang::Expr*> boundBy(const clang::Stmt* statement) {
  std::vector<const clang::Expr*> bound;
  const bool binds = isa<clang::CallExpr, clang::CXXConstructExpr, clang::DeclStmt, clang::ReturnStmt,
                         clang::InitListExpr, clang::LambdaExpr, clang::CXXParenListInitExpr>(statement);
  const auto call = containerCallOf(statement);
  if (!binds || (call && call->kind != ContainerCall::Kind::Data)) return bound;
  for (const clang::Stmt* part : partsOf(statement))
    if (const auto* expr = dyn_cast_or_null<clang::Expr>(part); expr != nullptr && expr->isGLValue())
      addChoices(expr, bound);
  if (const auto* member = dyn_cast<clang::CXXMemberCallExpr>(statement);
      member != nullptr && member->getImplicitObjectArgument()->isGLValue())
    addChoices(member->getImplicitObjectArgument(), bound);
  return bound;
}

const clang::FunctionDecl* visibleTarget(const clang::ASTContext& context, const clang::Expr* call) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(call);
  const clang::FunctionDecl* target =
      made != nullptr ? made->getConstructor()->getCanonicalDecl() : calleeOf(call);
  const bool isHidden =
      target == nullptr || !target->hasBody() || isWeak(target) ||
      (context.getLangOpts().CPlusPlus && isInSystemHeader(context, target->getBody()->getBeginLoc()));
  return isHidden ? nullptr : target;
}

bool isTrivialCall(const clang::Expr* call) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(call);
  return made != nullptr ? made->getConstructor()->isTrivial()
                         : calleeOf(call) != nullptr && calleeOf(call)->isTrivial();
}

Statements codeOf(const clang::FunctionDecl* function) {
  Statements code;
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function->getDefinition()))
    for (const clang::CXXCtorInitializer* each : constructor->inits()) code.push_back(each->getInit());
  code.push_back(function->getBody());
  return code;
}

Escapes::Escapes(const Program& program) : program_(program) {
  for (const clang::FunctionDecl* function : program.functions) visit(function->getBody(), false);
  for (const clang::Expr* initialiser : program.initialisers) {
    visit(initialiser, false);
    if (initialiser->isGLValue()) add(initialiser);
  }
}

void Escapes::add(const clang::Expr* lvalue) {
  for (; lvalue != nullptr; lvalue = holderOf(lvalue)) escaped_.insert(declarationOf(lvalue));
}

/// `isContained`: an address that the statement yields goes no further.
void Escapes::visit(const clang::Stmt* statement, bool isContained) {
  if (statement == nullptr) return;
  if (!isContained) add(addressed(statement));
  for (const clang::Expr* lvalue : boundBy(statement)) add(lvalue);
  // An `async` writes its operands later.
  if (isMarker(statement) && !program_.directiveOf(llvm::cast<clang::CallExpr>(statement)).asyncs.empty())
    for (const clang::Expr* argument : llvm::cast<clang::CallExpr>(statement)->arguments())
      add(operandOf(argument));
  if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
    // A result such as that of strchr points into an argument.
    const std::optional<LibraryCall> library = libraryCallOf(program_.context, call);
    isContained =
        isMarker(call) ||
        (library && (!call->getType()->isPointerType() || identifierOf(calleeOf(call)) == "memset"));
  } else {
    isContained = isa<clang::ArraySubscriptExpr>(statement) ||
                  (isContained && isa<clang::CastExpr, clang::ParenExpr>(statement));
  }
  for (const clang::Stmt* child : partsOf(statement)) visit(child, isContained);
}

Changes::Changes(const Program& program, const Escapes& escapes, const Functions& opaque,
                 const Statements& code)
    : program_(program), escapes_(escapes), opaque_(opaque) {
  for (const clang::Stmt* statement : code) visit(statement);
}

void Changes::visit(const clang::Stmt* statement) {
  if (statement == nullptr) return;
  isConcurrent_ |= program_.followsOpenMp(statement);
  callsUnseen_ |= isa<clang::AsmStmt, clang::AtomicExpr>(statement);
  if (const auto* assembly = dyn_cast<clang::AsmStmt>(statement))
    for (const clang::Expr* output : assembly->outputs()) write(output, false);
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  if (const clang::Expr* target = assignedBy(statement))
    write(target, binary == nullptr || binary->isCompoundAssignmentOp());
  if (const clang::Expr* target = addressed(statement);
      target != nullptr && !target->getType()->isArrayType())
    write(target, false);
  if (isa<clang::CallExpr, clang::CXXConstructExpr>(statement)) visitCall(llvm::cast<clang::Expr>(statement));
  // Any call or directive may be one after which other nodes have written a coarray.
  callsUnseen_ |=
      endsLoudly(statement) || (isa<clang::CallExpr>(statement) && program_.has(Directive::Kind::Coarray));
  for (const clang::Stmt* child : partsOf(statement)) visit(child);
}

void Changes::visitCall(const clang::Expr* call) {
  const clang::FunctionDecl* callee = visibleTarget(program_.context, call);
  if (isMarker(call)) {
    const auto* marker = llvm::cast<clang::CallExpr>(call);
    const Directive& directive = program_.directiveOf(marker);
    callsUnseen_ |=
        directive.kind == Directive::Kind::WaitAsync || directive.reshaping == XMP_RT_PEEL_AND_WAIT;
    // A directive such as `bcast` writes its operands.
    for (const clang::Expr* argument : marker->arguments())
      if (program_.writesOperands(marker) && !containerOf(operandOf(argument)->getType()))
        write(operandOf(argument), false);
    return;
  }
  if (containerCallOf(call)) return;
  if (isTrivialCall(call))
    return Arguments(call).object != nullptr ? write(Arguments(call).object, false) : void();
  if (const auto library = libraryCallOf(program_.context, call)) {
    for (const clang::Expr* object : library->objects)
      if (!object->getType().isConstQualified() &&
          (object->getType()->isScalarType() || !isInert(object->getType())))
        write(object, false);
    for (const LibraryCall::Use& use : library->uses) {
      const clang::QualType type = use.pointer->IgnoreParenCasts()->getType();
      if (!use.write || type->isArrayType() || !type->isPointerType()) continue;
      throughSubscripts_.push_back(type->getPointeeType());
      writesRecords_ |= type->getPointeeType()->isRecordType() || type->isVoidPointerType();
    }
    callee = library->comparison;
    if (callee == nullptr) return;
  }
  if (callee == nullptr || !callee->hasBody() || isWeak(callee) || opaque_.contains(callee)) {
    callsUnseen_ = true;
  } else if (entered_.insert(callee).second) {
    for (const clang::Stmt* part : codeOf(callee)) visit(part);
  }
}

void Changes::write(const clang::Expr* lvalue, bool isStep) {
  std::vector<const clang::Expr*> choices;
  addChoices(lvalue, choices);
  writesRecords_ |= lvalue->getType()->isRecordType();
  movesContainers_ |= lvalue->getType()->isRecordType() && holdsPointers(program_.context, lvalue->getType());
  for (const clang::Expr* choice : choices) {
    const clang::ValueDecl* declaration = declarationOf(choice);
    (isStep ? stepped_ : replaced_).insert(declaration);
    const bool isAlias = declaration != nullptr &&
                         (declaration->getType()->isReferenceType() || isa<clang::BindingDecl>(declaration));
    if (!isAlias && (declaration != nullptr || holderOf(choice) != nullptr)) continue;
    (isa<clang::ArraySubscriptExpr>(choice) || containerCallOf(choice) ? throughSubscripts_
                                                                       : throughPointers_)
        .push_back(choice->getType());
  }
}

bool Changes::keepsObject(const clang::ValueDecl* declaration) const {
  const clang::QualType type = declaration->getType().getNonReferenceType();
  const auto* variable = dyn_cast<clang::VarDecl>(declaration);
  const auto* field = dyn_cast<clang::FieldDecl>(declaration);
  const auto mayBeIt = [&](clang::QualType written) {
    return written->isCharType() || written->isVoidType() ||
           (written->isPointerType() && type->isPointerType()) ||
           (written->isIntegerType() && type->isIntegerType());
  };
  if (replaced_.contains(declaration) || type.isVolatileQualified()) return false;
  if (field != nullptr && (writesRecords_ || field->getParent()->isUnion())) return false;
  if (declaration->getType()->isReferenceType()) {
    const auto mayBeItsObject = [&](const clang::ValueDecl* written) {
      const auto* local = dyn_cast_or_null<clang::VarDecl>(written);
      return written != nullptr && mayBeIt(written->getType()) &&
             (local == nullptr || !local->hasLocalStorage() || escapes_.has(local));
    };
    return !callsUnseen_ && !writesRecords_ && llvm::none_of(throughPointers_, mayBeIt) &&
           llvm::none_of(throughSubscripts_, mayBeIt) && llvm::none_of(replaced_, mayBeItsObject) &&
           llvm::none_of(stepped_, mayBeItsObject);
  }
  const bool isEscaped = escapes_.has(declaration);
  if (variable != nullptr && (type.isConstQualified() || (variable->hasLocalStorage() && !isEscaped)))
    return true;
  // Another file may have passed on its address, but hardly as that of an array.
  return !callsUnseen_ && llvm::none_of(throughPointers_, mayBeIt) &&
         !(isEscaped && llvm::any_of(throughSubscripts_, mayBeIt));
}

}  // namespace xmp
