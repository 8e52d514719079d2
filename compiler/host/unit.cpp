#include "host/unit.h"

#include <clang/AST/DeclCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "support/text.h"

namespace xmp {

bool isMarker(const clang::Stmt* statement) {
  return calleeOf(statement) != nullptr && calleeOf(statement)->getName() == kMarker;
}

Unit::Unit(clang::ASTContext& ast, const TokenStream& stream, Reporter& diagnostics)
    : context(ast), reporter(diagnostics), source(ast, stream), stream_(stream) {
  for (const clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    if (const auto* assertion = dyn_cast<clang::StaticAssertDecl>(declaration))
      find(assertion->getAssertExpr(), nullptr, nullptr, nullptr);
    const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
    if (function == nullptr || !function->doesThisDeclarationHaveABody() ||
        context.getSourceManager().isInSystemHeader(function->getLocation()))
      continue;
    functions.push_back(function);
    find(function->getBody(), function, nullptr, nullptr);
  }
}

void Unit::find(const clang::Stmt* statement, const clang::FunctionDecl* function, const clang::Stmt* block,
                const Placed* parent) {
  if (statement == nullptr) return;
  const llvm::SaveAndRestore concurrent(isConcurrent_, isConcurrent_ || source.followsOpenMp(statement));
  const auto* construct = dyn_cast<clang::IfStmt>(statement);
  const clang::Stmt* head = construct != nullptr ? construct->getCond() : statement;
  if (!isMarker(head)) {
    for (const clang::Stmt* child : statement->children())
      find(child, function, isa<clang::CompoundStmt>(statement) ? statement : block, parent);
    return;
  }
  const auto* marker = llvm::cast<clang::CallExpr>(head);
  const Directive& directive = stream_.directives.at(constantOf(context, marker->getArg(0)).value_or(-1));
  const clang::Stmt* body = construct != nullptr ? construct->getElse() : nullptr;
  const Placed& placed = directives.emplace_back(
      Placed{directive, marker, function, statement, block, body, parent, isConcurrent_});
  byStatement_[statement] = &placed;
  find(body, function, block, &placed);
}

bool Unit::writesOperands(const clang::CallExpr* marker) const {
  const Directive& directive = stream_.directives.at(constantOf(context, marker->getArg(0)).value_or(-1));
  return directive.kind == Directive::Kind::Bcast || directive.kind == Directive::Kind::Reduction ||
         directive.kind == Directive::Kind::Gmove;
}

bool Unit::leavesDataAbroad(const Placed& placed) const {
  using enum Directive::Kind;
  const Directive::Kind kind = placed.directive.kind;
  if (kind != Reflect) return kind == Replicate || kind == ReplicateSync || kind == Allocate;
  // Only a device loop can run while shadows travel.
  return !placed.isConcurrent && placed.function->getBody()->getBeginLoc().isFileID() &&
         llvm::any_of(stream_.directives, [](const Directive& each) { return each.kind == DeviceLoop; });
}

bool Unit::isBefore(Location first, Location second) const {
  const clang::SourceManager& sources = context.getSourceManager();
  return sources.isBeforeInTranslationUnit(sources.getExpansionLoc(decode(first)),
                                           sources.getExpansionLoc(decode(second)));
}

bool Unit::isWithin(Location where, const clang::Stmt* statement) const {
  return !isBefore(where, at(statement)) && !isBefore(at(statement->getEndLoc()), where);
}

std::optional<long> Unit::integerValue(const Placed& placed, const Expression& expression) const {
  const clang::Expr* expr = placed[expression];
  if (!expr->getType()->isIntegerType())
    throw UserError{expression.where(), fmt::format("expected an integer, but this has the type '{}'",
                                                    expr->getType().getAsString())};
  return constantOf(context, expr);
}

std::string Unit::integerText(const Placed& placed, const Expression& expression) const {
  const auto value = integerValue(placed, expression);
  return value ? std::to_string(*value) : "(long)" + expression.text();
}

bool Unit::isNameable(const clang::VarDecl* variable, const clang::FunctionDecl* function,
                      Location where) const {
  if (!variable->isFileVarDecl()) return true;
  return isBefore(at(variable), where) && llvm::none_of(function->decls(), [&](const clang::Decl* local) {
           const auto* named = dyn_cast<clang::NamedDecl>(local);
           return named != nullptr && named->getDeclName() == variable->getDeclName();
         });
}

std::string Unit::addressOf(const clang::VarDecl* variable, const clang::FunctionDecl* function,
                            Location where) {
  if (isNameable(variable, function, where)) return "&" + nameOf(variable);
  std::string& accessor = accessors_[variable];
  if (accessor.empty()) {
    accessor = freshName("address_of_" + nameOf(variable));
    prologue += fmt::format("static const void *{}(void);\n", accessor);
    epilogue += fmt::format("static const void *{}(void) {{ return (const void *)&{}; }}\n", accessor,
                            nameOf(variable));
  }
  return accessor + "()";
}

MemoryText Unit::memoryOf(const clang::VarDecl* variable, const clang::FunctionDecl* function,
                          Location where) {
  const clang::QualType type = variable->getMostRecentDecl()->getType();
  if (type->isPointerType() && isNameable(variable, function, where))
    return {"(const void *)" + nameOf(variable), "-1"};
  const std::string address = addressOf(variable, function, where);
  if (type->isPointerType()) return {"*(void *const *)" + address, "-1"};
  if (type->isVariablyModifiedType()) return {address, "sizeof " + nameOf(variable)};
  return {address,
          std::to_string(type->isIncompleteType() ? -1 : context.getTypeSizeInChars(type).getQuantity())};
}

std::string Unit::freshName(const std::string& stem) {
  std::string name = "xmp__" + stem;
  for (int copy = 2; !names_.insert(name).second; ++copy) name = fmt::format("xmp__{}_{}", stem, copy);
  return name;
}

std::string Unit::siteOf(const Placed& placed) {
  std::string& name = sites_[&placed];
  if (name.empty()) {
    name = freshName(fmt::format(
        "line_{}", context.getSourceManager().getPresumedLineNumber(decode(placed.directive.where))));
    prologue += fmt::format("static const xmp_rt_site {} = {};\n", name, source.site(placed.directive.where));
  }
  return "&" + name;
}

std::string Unit::labelOf(const clang::NamedDecl* declaration) {
  std::string& name = labels_[declaration];
  if (name.empty()) {
    name = freshName("label_" + nameOf(declaration));
    prologue += fmt::format("static const xmp_rt_label {} = {{{}, {}}};\n", name,
                            stringLiteral(nameOf(declaration)), source.site(at(declaration)));
  }
  return "&" + name;
}

std::string Unit::render() {
  for (const auto& [function, entry] : entries) {
    const auto* body = llvm::cast<clang::CompoundStmt>(function->getBody());
    source.replace(body->getLBracLoc(), "{" + entry + " {");
    source.replace(body->getRBracLoc(), "} }");
  }
  return fmt::format(
      "/* Host code, generated by xmpcc: the source, with calls to the runtime in place of its directives. "
      "*/\n"
      "#include <xmpdev/abi.h>\n{}{}#line 1 \"<xmpcc>\"\n{}"
      "__attribute__((constructor)) static void xmp__start(void) {{\n  xmp_rt_start();\n{}}}\n",
      prologue, source.render(), epilogue, startUp);
}

}  // namespace xmp
