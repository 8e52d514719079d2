#include "sema/program.h"
#include "frontend/token_stream.h"

namespace xmp {

bool isMarker(const clang::Stmt* statement) { return identifierOf(calleeOf(statement)) == kMarker; }

bool isEditable(const clang::FunctionDecl* function) {
  return isa<clang::CompoundStmt>(function->getBody()) && function->getBody()->getBeginLoc().isFileID();
}

const clang::Expr* operandOf(const clang::Expr* argument) {
  argument = argument->IgnoreParenImpCasts();
  const auto* pair = dyn_cast<clang::BinaryOperator>(argument);
  const auto* dropped =
      pair != nullptr && pair->isCommaOp() ? dyn_cast<clang::CStyleCastExpr>(pair->getLHS()) : nullptr;
  return dropped != nullptr ? dropped->getSubExpr()->IgnoreParenImpCasts() : argument;
}

bool Point::canName(const clang::VarDecl* variable) const {
  const clang::ASTContext& context = variable->getASTContext();
  if (!variable->isFileVarDecl()) return true;
  if (variable->getAccess() == clang::AS_private || variable->getAccess() == clang::AS_protected)
    return variable->getDeclContext()->Encloses(function);
  const auto hides = [&](const clang::Decl* local) {
    return isa<clang::NamedDecl>(local) &&
           llvm::cast<clang::NamedDecl>(local)->getIdentifier() == variable->getIdentifier();
  };
  const bool isOwnMember = variable->isStaticDataMember() && variable->getDeclContext()->Encloses(function);
  // C++ qualifies the name.
  return (isOwnMember || isBefore(context, at(variable), where)) &&
         (context.getLangOpts().CPlusPlus || llvm::none_of(function->decls(), hides));
}

Operand Placed::integer(const Expression& expression) const {
  Operand result = operand(expression);
  if (!result.expr->getType()->isIntegerType())
    throw UserError{result.where, fmt::format("expected an integer, but this has the type '{}'",
                                              result.expr->getType().getAsString())};
  if (!isShared || llvm::none_of(expression.tokens, std::mem_fn(&Token::isIdentifier)))
    result.constant = constantOf(context, result.expr);
  return result;
}

std::optional<Operand> Placed::integer(const std::optional<Expression>& expression) const {
  return expression ? std::optional(integer(*expression)) : std::nullopt;
}

Program::Program(clang::ASTContext& ast, const TokenStream& stream)
    : Inventory(ast), context(ast), isCxx(ast.getLangOpts().CPlusPlus), parsed_(stream.directives) {
  for (const size_t position : stream.afterOpenMp) afterOpenMp_.insert(stream.tokens[position].getLocation());
  std::vector<std::pair<const clang::Stmt*, const clang::DeclContext*>> roots;
  for (const clang::StaticAssertDecl* assertion : assertions)
    roots.emplace_back(assertion->getAssertExpr(), assertion->getDeclContext());
  for (const clang::FunctionDecl* function : functions) {
    roots.emplace_back(function->getBody(), function);
    instances_[at(function->getBody())].push_back(function);
  }
  llvm::sort(roots, [&](const auto& first, const auto& second) {
    const auto [one, other] = std::pair(at(first.first), at(second.first));
    return isBefore(context, one, other) ||
           (!isBefore(context, other, one) &&
            llvm::cast<clang::Decl>(first.second)->getID() < llvm::cast<clang::Decl>(second.second)->getID());
  });
  for (const auto& [code, scope] : roots) find(code, scope, nullptr, nullptr, false);
}

void Program::find(const clang::Stmt* statement, const clang::DeclContext* scope, const clang::Stmt* block,
                   const Placed* parent, bool isConcurrent) {
  if (statement == nullptr) return;
  isConcurrent |= followsOpenMp(statement);
  const auto* construct = dyn_cast<clang::IfStmt>(statement);
  const clang::Stmt* head = construct != nullptr && construct->getCond() != nullptr
                                ? construct->getCond()->IgnoreImplicit()
                                : statement;
  if (!isMarker(head)) {
    for (const clang::Stmt* child : partsOf(statement))
      find(child, scope, isa<clang::CompoundStmt>(statement) ? statement : block, parent, isConcurrent);
    return;
  }
  const auto* marker = llvm::cast<clang::CallExpr>(head);
  const auto* function = dyn_cast<clang::FunctionDecl>(scope);
  const clang::Stmt* body = construct != nullptr ? construct->getElse() : nullptr;
  const Placed& placed =
      directives.emplace_back(Placed{directiveOf(marker), context, marker, function, statement, block, body,
                                     parent, scope, isConcurrent, isShared(function)});
  byStatement_[statement] = &placed;
  kinds_.insert(placed.directive.kind);
  find(body, scope, block, &placed, isConcurrent);
}

bool Program::mayBeDuplicated(Location where) const {
  const clang::SourceManager& sources = context.getSourceManager();
  return isCxx && sources.getFileID(sources.getExpansionLoc(decode(where))) != sources.getMainFileID();
}

const Directive& Program::directiveOf(const clang::CallExpr* marker) const {
  return parsed_.at(constantOf(context, marker->getArg(0)).value_or(-1));
}

bool Program::writesOperands(const clang::CallExpr* marker) const {
  const Directive& directive = directiveOf(marker);
  return directive.kind == Directive::Kind::Bcast || directive.kind == Directive::Kind::Reduction ||
         directive.kind == Directive::Kind::Gmove || directive.status || directive.acquired;
}

bool Program::leavesDataOnDevices(const Placed& placed) const {
  using enum Directive::Kind;
  const Directive::Kind kind = placed.directive.kind;
  if (kind != Reflect)
    return kind == Replicate || kind == HostData || kind == ReplicateSync || kind == Allocate;
  // Only a device loop can run while shadows travel.
  return !placed.isConcurrent && isEditable(placed.function) && !mayBeDuplicated(placed.directive.where) &&
         has(DeviceLoop);
}

bool Program::isReducedApart(const clang::ValueDecl* variable) const {
  return llvm::any_of(directives, [&](const Placed& placed) {
    return placed.directive.kind == Directive::Kind::Reduction &&
           llvm::any_of(placed.directive.reductions, [&](const ReductionItem& each) {
             return declarationOf(placed[each.item.object]) == variable;
           });
  });
}

}  // namespace xmp
