#include "host/changes.h"

#include "host/library_calls.h"

namespace xmp {
namespace {

/// The variable or field that an lvalue is. Null for an element, or what a pointer points to.
const clang::ValueDecl* declarationOf(const clang::Expr* lvalue) {
  const auto* member = dyn_cast<clang::MemberExpr>(lvalue->IgnoreParens());
  return member != nullptr ? member->getMemberDecl()
                           : static_cast<const clang::ValueDecl*>(variableOf(lvalue));
}

/// What `&` or an array's decay takes the address of.
const clang::Expr* addressed(const clang::Stmt* statement) {
  if (const auto* cast = dyn_cast<clang::CastExpr>(statement))
    return cast->getCastKind() == clang::CK_ArrayToPointerDecay ? cast->getSubExpr() : nullptr;
  const auto* unary = dyn_cast<clang::UnaryOperator>(statement);
  return unary != nullptr && unary->getOpcode() == clang::UO_AddrOf ? unary->getSubExpr() : nullptr;
}

/// What holds an element or a member, unless a pointer leads to it.
const clang::Expr* holderOf(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue))
    return member->isArrow() ? nullptr : member->getBase();
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue);
  return element != nullptr ? addressed(element->getBase()->IgnoreParens()) : nullptr;
}

}  // namespace

Escapes::Escapes(const Unit& unit) : unit_(unit) {
  for (const clang::FunctionDecl* function : unit.functions) visit(function->getBody(), false);
  for (const clang::Decl* declaration : unit.context.getTranslationUnitDecl()->decls())
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) visit(variable->getInit(), false);
}

/// `isContained`: an address that the statement yields goes no further.
void Escapes::visit(const clang::Stmt* statement, bool isContained) {
  if (statement == nullptr) return;
  if (!isContained)
    for (const clang::Expr* lvalue = addressed(statement); lvalue != nullptr; lvalue = holderOf(lvalue))
      escaped_.insert(declarationOf(lvalue));
  if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
    // A result such as that of strchr points into an argument.
    isContained = isMarker(call) ||
                  (libraryCallOf(unit_.context, call) &&
                   (!call->getType()->isPointerType() || call->getDirectCallee()->getName() == "memset"));
  } else {
    isContained = isa<clang::ArraySubscriptExpr>(statement) ||
                  (isContained && isa<clang::CastExpr, clang::ParenExpr>(statement));
  }
  for (const clang::Stmt* child : statement->children()) visit(child, isContained);
}

Changes::Changes(const Unit& unit, const Escapes& escapes, const Functions& opaque, const Code& code)
    : unit_(unit), escapes_(escapes), opaque_(opaque) {
  for (const clang::Stmt* statement : code) visit(statement);
}

void Changes::visit(const clang::Stmt* statement) {
  if (statement == nullptr) return;
  isConcurrent_ |= unit_.source.followsOpenMp(statement);
  callsUnseen_ |= isa<clang::AsmStmt, clang::AtomicExpr>(statement);
  if (const auto* assembly = dyn_cast<clang::AsmStmt>(statement))
    for (const clang::Expr* output : assembly->outputs()) write(output, false);
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  if (const clang::Expr* target = assignedBy(statement))
    write(target, binary == nullptr || binary->isCompoundAssignmentOp());
  if (const clang::Expr* target = addressed(statement);
      target != nullptr && !target->getType()->isArrayType())
    write(target, false);
  if (const auto* call = dyn_cast<clang::CallExpr>(statement)) visitCall(call);
  for (const clang::Stmt* child : statement->children()) visit(child);
}

void Changes::visitCall(const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = calleeOf(call);
  if (isMarker(call)) {
    // A directive such as `bcast` writes its operands.
    for (const clang::Expr* argument : call->arguments())
      if (unit_.writesOperands(call)) write(argument->IgnoreParenImpCasts(), false);
    return;
  }
  if (const auto library = libraryCallOf(unit_.context, call)) {
    for (const LibraryCall::Use& use : library->uses) {
      const clang::QualType type = use.pointer->IgnoreParenCasts()->getType();
      if (!use.write || type->isArrayType() || !type->isPointerType()) continue;
      throughSubscripts_.push_back(type->getPointeeType());
      writesRecords_ |= type->getPointeeType()->isRecordType() || type->isVoidPointerType();
    }
    callee = library->comparison;
    if (callee == nullptr) return;
  }
  if (callee == nullptr || !callee->hasBody() || opaque_.contains(callee)) {
    callsUnseen_ = true;
  } else if (entered_.insert(callee).second) {
    visit(callee->getBody());
  }
}

void Changes::write(const clang::Expr* lvalue, bool isStep) {
  const clang::ValueDecl* declaration = declarationOf(lvalue);
  (isStep ? stepped_ : replaced_).insert(declaration);
  writesRecords_ |= lvalue->getType()->isRecordType();
  if (declaration != nullptr || holderOf(lvalue) != nullptr) return;
  (isa<clang::ArraySubscriptExpr>(lvalue->IgnoreParens()) ? throughSubscripts_ : throughPointers_)
      .push_back(lvalue->getType());
}

bool Changes::keepsObject(const clang::ValueDecl* declaration) const {
  const clang::QualType type = declaration->getType();
  const auto* variable = dyn_cast<clang::VarDecl>(declaration);
  const auto* field = dyn_cast<clang::FieldDecl>(declaration);
  const auto mayBeIt = [&](clang::QualType written) {
    return written->isCharType() || written->isVoidType() ||
           (written->isPointerType() && type->isPointerType()) ||
           (written->isIntegerType() && type->isIntegerType());
  };
  if (replaced_.contains(declaration) || type.isVolatileQualified()) return false;
  if (field != nullptr && (writesRecords_ || field->getParent()->isUnion())) return false;
  const bool isEscaped = escapes_.has(declaration);
  if (variable != nullptr && (type.isConstQualified() || (variable->hasLocalStorage() && !isEscaped)))
    return true;
  // Another file may have passed on its address, but hardly as that of an array.
  return !callsUnseen_ && llvm::none_of(throughPointers_, mayBeIt) &&
         !(isEscaped && llvm::any_of(throughSubscripts_, mayBeIt));
}

}  // namespace xmp
