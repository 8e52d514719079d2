#include "rewrite/indirect/body.h"

#include "analysis/library_calls.h"
#include "frontend/standard_types.h"

namespace xmp::indirect {

const clang::FunctionDecl* definitionRunBy(const clang::Expr* call) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(call);
  const clang::FunctionDecl* callee = made != nullptr ? made->getConstructor() : calleeOf(call);
  const clang::FunctionDecl* definition =
      callee != nullptr && !isWeak(callee) ? callee->getDefinition() : nullptr;
  return definition != nullptr && definition->getBody() != nullptr ? definition : nullptr;
}

const clang::Expr* ownerUsedBy(const clang::Stmt* call) {
  if (const std::optional<ContainerCall> known = containerCallOf(call))
    return known->container.kind != Container::Kind::Array ? known->object : nullptr;
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(calleeOf(call));
  const clang::Expr* object = method != nullptr ? Arguments(llvm::cast<clang::Expr>(call)).object : nullptr;
  if (object == nullptr) return nullptr;
  const llvm::StringRef name = standardName(object->IgnoreParenImpCasts()->getType());
  const clang::OverloadedOperatorKind op = method->getOverloadedOperator();
  const bool leads = op == clang::OO_Subscript || op == clang::OO_Star || op == clang::OO_Arrow ||
                     identifierOf(method) == "get";
  return leads && (name == "unique_ptr" || name == "shared_ptr") ? object : nullptr;
}

Body::Body(const Program& whole, const Mapping& arrays, const Placed& directive)
    : program(whole),
      mapping(arrays),
      placed(directive),
      context(whole.context),
      nest(nestOf(arrays, directive)) {
  forEach<clang::ForStmt>(placed.body, [&](const clang::ForStmt* each) {
    if (outermost == nullptr) outermost = each;
  });
  forEach<clang::IfStmt>(outermost, [&](const clang::Stmt* each) {
    if (const Placed* inner = program.placedAt(each); inner != nullptr && !dividing->directive.on)
      dividing = inner;
  });
  visit(outermost, nullptr, false);
  for (size_t next = 0; next < callees_.size(); ++next) {
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(callees_[next]))
      for (const clang::CXXCtorInitializer* each : constructor->inits())
        visit(each->getInit(), nullptr, true);
    visit(callees_[next]->getBody(), nullptr, true);
  }
}

void Body::visit(const clang::Stmt* statement, const clang::Stmt* parent, bool isInCallee) {
  if (statement == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return;
  parents_[statement] = parent;
  if (const Placed* inner = program.placedAt(statement))
    mayWait |= inner->directive.kind != Directive::Kind::Atomic;
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement); declarations != nullptr && !isInCallee)
    for (const clang::Decl* declared : declarations->decls())
      if (const auto* variable = dyn_cast<clang::VarDecl>(declared)) {
        declarations_[variable] = declarations;
        definitions_[variable].push_back({declarations, nullptr, variable->getInit()});
      }
  for (const clang::Stmt* part : partsOf(statement)) visit(part, statement, isInCallee);
  order_[statement] = order_.size();
  if (!isInCallee &&
      isa<clang::BreakStmt, clang::ContinueStmt, clang::ReturnStmt, clang::GotoStmt, clang::IndirectGotoStmt>(
          statement))
    jumps.push_back(statement);
  const auto* expr = dyn_cast<clang::Expr>(statement);
  if (expr == nullptr) return;
  if (isa<clang::DeclRefExpr, clang::MemberExpr>(expr)) mentions_[xmp::declarationOf(expr)].push_back(expr);
  if (assignedBy(expr) != nullptr) noteAssignment(expr, isInCallee);
  if (isa<clang::CallExpr, clang::CXXConstructExpr>(expr) && !isMarker(expr)) visitCall(expr);
}

void Body::visitCall(const clang::Expr* call) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(call);
  if (containerCallOf(call) || ownerUsedBy(call) != nullptr ||
      (made != nullptr && made->getConstructor()->isTrivial()))
    return;
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(calleeOf(call));
  if (method != nullptr && method->isTrivial() && Arguments(call).object != nullptr)
    return stores.push_back(Arguments(call).object);
  if (const clang::FunctionDecl* definition = definitionRunBy(call)) return void(callees_.insert(definition));
  const std::optional<LibraryCall> library = libraryCallOf(context, call);
  const llvm::StringRef name = identifierOf(calleeOf(call));
  mayWait |= name.starts_with("xmp") || name.starts_with("MPI_");
  callsUnseen |= !library || llvm::any_of(library->uses, std::mem_fn(&LibraryCall::Use::write));
}

void Body::noteAssignment(const clang::Expr* assignment, bool isInCallee) {
  constexpr long kMostScratchBytes = 512;
  const clang::Expr* target = assignedBy(assignment);
  const clang::VarDecl* holder = holderOf(target);
  if (isInCallee && holder != nullptr && holder->hasLocalStorage() &&
      holder->getDeclContext() != placed.function)
    return;
  const bool isScratch = holder != nullptr && !isInCallee && mapping.firstOf(holder) == nullptr &&
                         (declarations_.contains(holder) || holder->getType()->isScalarType() ||
                          (holder->getType()->isConstantArrayType() &&
                           bytesOf(context, holder->getType()) <= kMostScratchBytes));
  if (!isScratch) return stores.push_back(target);
  const auto* binary = dyn_cast<clang::BinaryOperator>(assignment);
  definitions_[holder].push_back({assignment, target, binary != nullptr ? binary->getRHS() : nullptr});
}

const clang::VarDecl* Body::holderOf(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParenImpCasts();
  if (const clang::VarDecl* variable = variableOf(lvalue))
    return variable->getType()->isReferenceType() ? nullptr : variable;
  const std::optional<ContainerCall> call = containerCallOf(lvalue);
  const clang::Expr* whole =
      call && call->container.kind == Container::Kind::Array ? call->object : takenFrom(lvalue);
  const clang::ValueDecl* member = isa<clang::MemberExpr>(lvalue) ? xmp::declarationOf(lvalue) : nullptr;
  const bool isIndirect = whole == nullptr || whole->getType()->isPointerType() ||
                          (member != nullptr && member->getType()->isReferenceType());
  return isIndirect ? nullptr : holderOf(whole);
}

std::vector<std::pair<const clang::Stmt*, const clang::Stmt*>> Body::around(
    const clang::Stmt* statement) const {
  std::vector<std::pair<const clang::Stmt*, const clang::Stmt*>> found;
  for (; parentOf(statement) != nullptr; statement = parentOf(statement))
    found.emplace_back(parentOf(statement), statement);
  return found;
}

const clang::Stmt* Body::userOf(const clang::Stmt* expr) const {
  const clang::Stmt* parent = parentOf(expr);
  const auto* cast = dyn_cast_or_null<clang::ImplicitCastExpr>(parent);
  return llvm::isa_and_nonnull<clang::ParenExpr>(parent) ||
                 (cast != nullptr && cast->getCastKind() == clang::CK_NoOp)
             ? userOf(parent)
             : parent;
}

bool Body::encloses(const clang::Stmt* outer, const clang::Stmt* inner) const {
  while (inner != nullptr && inner != outer) inner = parentOf(inner);
  return inner != nullptr;
}

bool Body::isDiscarded(const clang::Stmt* statement) const {
  const clang::Stmt* parent = parentOf(statement);
  if (parent == nullptr) return false;
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(parent))
    return binary->isCommaOp() && (statement == binary->getLHS() || isDiscarded(parent));
  if (isa<clang::ParenExpr, clang::FullExpr, clang::CastExpr>(parent))
    return llvm::cast<clang::Expr>(parent)->getType()->isVoidType() || isDiscarded(parent);
  if (const auto* block = dyn_cast<clang::CompoundStmt>(parent))
    return statement != block->body_back() || !llvm::isa_and_nonnull<clang::StmtExpr>(parentOf(block)) ||
           isDiscarded(parentOf(block));
  return !isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(parent) && statement != conditionOf(parent);
}

const Placed* Body::atomicOn(const clang::Stmt* statement) const {
  for (const auto& [each, child] : around(statement)) {
    if (const Placed* inner = program.placedAt(each))
      return inner->directive.kind == Directive::Kind::Atomic ? inner : nullptr;
    if (!isa<clang::FullExpr, clang::CompoundStmt>(each) || partsOf(each).size() > 1) break;
  }
  return nullptr;
}

bool Body::usesOpenMp() const {
  return placed.isConcurrent ||
         contains(placed.body, [&](const clang::Stmt* each) { return program.followsOpenMp(each); });
}

const clang::Expr* conditionOf(const clang::Stmt* statement) {
  if (const auto* choice = dyn_cast<clang::IfStmt>(statement)) return choice->getCond();
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) return loop->getCond();
  if (const auto* loop = dyn_cast<clang::WhileStmt>(statement)) return loop->getCond();
  if (const auto* loop = dyn_cast<clang::DoStmt>(statement)) return loop->getCond();
  if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(statement)) return loop->getRangeInit();
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) return choice->getCond();
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(statement)) return choice->getCond();
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  return binary != nullptr && binary->isLogicalOp() ? binary->getLHS() : nullptr;
}

}  // namespace xmp::indirect
