#include "host/unit.h"

#include <llvm/Support/SaveAndRestore.h>

#include "support/text.h"

namespace xmp {
namespace {

/// The parameters that a pack stands for all have its name.
std::optional<size_t> positionInPack(const clang::VarDecl* variable) {
  const auto* function =
      isa<clang::ParmVarDecl>(variable) ? dyn_cast<clang::FunctionDecl>(variable->getDeclContext()) : nullptr;
  const clang::FunctionDecl* pattern =
      function != nullptr ? function->getTemplateInstantiationPattern() : nullptr;
  const auto isTwin = [&](const clang::VarDecl* each) {
    return each->getIdentifier() == variable->getIdentifier();
  };
  if (pattern == nullptr || llvm::none_of(pattern->parameters(), [&](const clang::VarDecl* each) {
        return each->isParameterPack() && isTwin(each);
      }))
    return std::nullopt;
  return llvm::find(function->parameters(), variable) - llvm::find_if(function->parameters(), isTwin);
}

/// Has a function run at the first priority that programs may use.
std::string earlyCallOf(const std::string& function, bool isCxx) {
  return fmt::format(
      fmt::runtime(
          isCxx
              ? "static const xmp_rt_start {0}_done __attribute__((init_priority(101))) = xmp_rt_start({0});"
              : "__attribute__((constructor(101))) static void {0}_load(void) {{ xmp_rt_at_start({0}); }}"),
      function);
}

}  // namespace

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

Unit::Unit(clang::ASTContext& ast, const TokenStream& stream, Respelling& respelling, Reporter& diagnostics)
    : Inventory(ast),
      context(ast),
      isCxx(ast.getLangOpts().CPlusPlus),
      reporter(diagnostics),
      source(ast, stream, respelling),
      stream_(stream) {
  std::vector<std::pair<const clang::Stmt*, const clang::DeclContext*>> roots;
  for (const clang::StaticAssertDecl* assertion : assertions)
    roots.emplace_back(assertion->getAssertExpr(), assertion->getDeclContext());
  for (const clang::FunctionDecl* function : functions) {
    roots.emplace_back(function->getBody(), function);
    instances_[at(function->getBody())].push_back(function);
  }
  llvm::sort(roots, [&](const auto& first, const auto& second) {
    const auto [one, other] = std::pair(at(first.first), at(second.first));
    return isBefore(one, other) ||
           (!isBefore(other, one) &&
            llvm::cast<clang::Decl>(first.second)->getID() < llvm::cast<clang::Decl>(second.second)->getID());
  });
  for (const auto& [code, scope] : roots) find(code, scope, nullptr, nullptr);
}

void Unit::find(const clang::Stmt* statement, const clang::DeclContext* scope, const clang::Stmt* block,
                const Placed* parent) {
  if (statement == nullptr) return;
  const llvm::SaveAndRestore concurrent(isConcurrent_, isConcurrent_ || source.followsOpenMp(statement));
  const auto* construct = dyn_cast<clang::IfStmt>(statement);
  const clang::Stmt* head = construct != nullptr && construct->getCond() != nullptr
                                ? construct->getCond()->IgnoreImplicit()
                                : statement;
  if (!isMarker(head)) {
    for (const clang::Stmt* child : partsOf(statement))
      find(child, scope, isa<clang::CompoundStmt>(statement) ? statement : block, parent);
    return;
  }
  const auto* marker = llvm::cast<clang::CallExpr>(head);
  const clang::Stmt* body = construct != nullptr ? construct->getElse() : nullptr;
  const Placed& placed =
      directives.emplace_back(Placed{directiveOf(marker), marker, dyn_cast<clang::FunctionDecl>(scope),
                                     statement, block, body, parent, isConcurrent_, scope});
  byStatement_[statement] = &placed;
  kinds_.insert(placed.directive.kind);
  find(body, scope, block, &placed);
}

void Unit::within(const clang::FunctionDecl* function, const std::function<void()>& action) {
  const llvm::SaveAndRestore instance(source.instance, isShared(function) ? function : nullptr);
  reporter.attempt(action);
}

const std::vector<const clang::FunctionDecl*>& Unit::instancesOf(const clang::FunctionDecl* function) const {
  return instances_.at(at(function->getBody()));
}

bool Unit::mayBeDuplicated(Location where) const {
  const clang::SourceManager& sources = context.getSourceManager();
  return isCxx && sources.getFileID(sources.getExpansionLoc(decode(where))) != sources.getMainFileID();
}

const Directive& Unit::directiveOf(const clang::CallExpr* marker) const {
  return stream_.directives.at(constantOf(context, marker->getArg(0)).value_or(-1));
}

bool Unit::writesOperands(const clang::CallExpr* marker) const {
  const Directive& directive = directiveOf(marker);
  return directive.kind == Directive::Kind::Bcast || directive.kind == Directive::Kind::Reduction ||
         directive.kind == Directive::Kind::Gmove || directive.status || directive.acquired;
}

bool Unit::leavesDataAbroad(const Placed& placed) const {
  using enum Directive::Kind;
  const Directive::Kind kind = placed.directive.kind;
  if (kind != Reflect)
    return kind == Replicate || kind == HostData || kind == ReplicateSync || kind == Allocate;
  // Only a device loop can run while shadows travel.
  return !placed.isConcurrent && isEditable(placed.function) && !mayBeDuplicated(placed.directive.where) &&
         has(DeviceLoop);
}

bool Unit::isReducedApart(const clang::ValueDecl* variable) const {
  return llvm::any_of(directives, [&](const Placed& placed) {
    return placed.directive.kind == Directive::Kind::Reduction &&
           llvm::any_of(placed.directive.reductions, [&](const ReductionItem& each) {
             return declarationOf(placed[each.item.object]) == variable;
           });
  });
}

bool Unit::isBefore(Location first, Location second) const {
  const clang::SourceManager& sources = context.getSourceManager();
  return sources.isBeforeInTranslationUnit(sources.getExpansionLoc(decode(first)),
                                           sources.getExpansionLoc(decode(second)));
}

bool Unit::isWithin(Location where, const clang::Stmt* statement) const {
  return !isBefore(where, at(statement)) && !isBefore(at(statement->getEndLoc()), where);
}

std::string Unit::text(const Placed& placed, const Expression& expression) {
  return editedOperands.contains(placed[expression]) ? source.textOf(placed[expression]) : expression.text();
}

std::optional<long> Unit::integerValue(const Placed& placed, const Expression& expression) const {
  const clang::Expr* expr = placed[expression];
  if (!expr->getType()->isIntegerType())
    throw UserError{expression.where(), fmt::format("expected an integer, but this has the type '{}'",
                                                    expr->getType().getAsString())};
  const bool mayDiffer =
      isShared(placed.function) && llvm::any_of(expression.tokens, std::mem_fn(&Token::isIdentifier));
  return mayDiffer ? std::nullopt : constantOf(context, expr);
}

std::string Unit::integerText(const Placed& placed, const Expression& expression) {
  const auto value = integerValue(placed, expression);
  return value ? std::to_string(*value) : "(long)" + text(placed, expression);
}

std::string Unit::list(const std::string& type, const std::vector<std::string>& elements) const {
  if (elements.empty()) return "0";
  const std::string joined = fmt::format("{}", fmt::join(elements, ", "));
  return isCxx ? fmt::format("xmp_rt_list<{}>({{{}}})", type, joined)
               : fmt::format("({} const[]){{{}}}", type, joined);
}

std::string Unit::spelling(const clang::VarDecl* variable) const {
  if (const std::optional<size_t> position = positionInPack(variable))
    return fmt::format("xmp_rt_nth<{}>::of({}...)", *position, nameOf(variable));
  if (!isCxx || !variable->isFileVarDecl()) return nameOf(variable);
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = policy.FullyQualifiedName = policy.PrintCanonicalTypes = true;
  std::string name = " ::";
  llvm::raw_string_ostream stream(name);
  variable->getNameForDiagnostic(stream, policy, /*Qualified=*/true);
  return name;
}

bool Unit::isNameable(const clang::VarDecl* variable, const clang::FunctionDecl* function,
                      Location where) const {
  if (!variable->isFileVarDecl()) return true;
  if (variable->getAccess() == clang::AS_private || variable->getAccess() == clang::AS_protected)
    return variable->getDeclContext()->Encloses(function);
  const auto [names, isNew] = localNames_.try_emplace(function);
  if (isNew && !isCxx)
    for (const clang::Decl* local : function->decls())
      names->second.insert(identifierOf(dyn_cast<clang::NamedDecl>(local)));
  const bool isOwnMember = variable->isStaticDataMember() && variable->getDeclContext()->Encloses(function);
  return (isOwnMember || isBefore(at(variable), where)) && !names->second.contains(identifierOf(variable));
}

std::string Unit::addressOf(const clang::VarDecl* variable, const clang::FunctionDecl* function,
                            Location where) {
  const std::string name = spelling(variable);
  std::string address = isCxx && variable->getType().getNonReferenceType()->isRecordType()
                            ? "__builtin_addressof(" + name + ")"
                            : "&" + name;
  if (isNameable(variable, function, where)) return address;
  std::string& accessor = accessors_[variable];
  if (accessor.empty()) {
    accessor = freshName("address_of_" + nameOf(variable));
    declare(fmt::format("static const void *{}(void);", accessor));
    epilogue +=
        fmt::format("static const void *{}(void) {{ return (const void *){}; }}\n", accessor, address);
  }
  return accessor + "()";
}

MemoryText Unit::memoryOf(const clang::VarDecl* variable, const clang::FunctionDecl* function,
                          Location where) {
  const clang::QualType type = variable->getMostRecentDecl()->getType();
  if (type->isPointerType() && isNameable(variable, function, where))
    return {"(const void *)" + spelling(variable), "-1"};
  const std::string address = addressOf(variable, function, where);
  if (type->isPointerType()) return {"*(void *const *)" + address, "-1"};
  if (type->isVariablyModifiedType() || (isShared(function) && variable->isLocalVarDeclOrParm()))
    return {address, "(long)sizeof " + spelling(variable)};
  return {address,
          std::to_string(type->isIncompleteType() ? -1 : context.getTypeSizeInChars(type).getQuantity())};
}

std::string Unit::freshName(const std::string& stem) {
  std::string name = "xmp__" + stem;
  for (int& copy = copies_[stem]; !names_.insert(name).second;)
    name = fmt::format("xmp__{}_{}", stem, ++copy + 1);
  return name;
}

std::string Unit::nameAt(const std::string& stem, Location where) {
  std::string& name = placedNames_[{stem, where}];
  if (name.empty()) name = freshName(stem);
  return name;
}

void Unit::declare(const std::string& line) {
  if (declared_.insert(line).second) prologue_ += line + "\n";
}

std::string Unit::siteOf(const Placed& placed) {
  const Location where = placed.directive.where;
  const std::string name =
      nameAt(fmt::format("line_{}", context.getSourceManager().getPresumedLineNumber(decode(where))), where);
  declare(fmt::format("static const xmp_rt_site {} __attribute__((unused)) = {};", name, source.site(where)));
  return "&" + name;
}

std::string Unit::labelOf(const clang::NamedDecl* declaration) {
  const std::string name = nameAt("label_" + identifierOf(declaration).str(), at(declaration));
  declare(fmt::format("static const xmp_rt_label {} __attribute__((unused)) = {{{}, {}}};", name,
                      stringLiteral(nameOf(declaration)), source.site(at(declaration))));
  return "&" + name;
}

std::string Unit::atStart(const Placed& placed, const std::string& statements) {
  const std::string function =
      freshName(placed.directive.kind == Directive::Kind::Allocate ? "allocate" : placed.directive.name);
  std::string definition = fmt::format("static void {}(void) {{ {} }}", function, statements);
  const bool isEarly = placed.directive.kind != Directive::Kind::Allocate &&
                       (firstLate == nullptr || isBefore(placed.directive.where, firstLate->directive.where));
  if (isCxx && isEarly) return definition + " " + earlyCallOf(function, true);
  // In C++ it takes its turn among the file's own initialisers.
  if (isCxx)
    return fmt::format("{0} static const int {1}_done = xmp_rt_at_start({1});", definition, function);
  (isEarly ? earlyStartUp : startUp) += fmt::format("  {}();\n", function);
  return definition;
}

std::string Unit::render() {
  // What is left of a distributed array's declaration only carries its type.
  declare("#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wunneeded-internal-declaration\"\n#endif");
  for (const auto& [function, entry] : entries)
    within(function, [&, body = llvm::cast<clang::CompoundStmt>(function->getBody()), &text = entry] {
      source.replace(body->getLBracLoc(), "{" + text + " {");
      source.replace(body->getRBracLoc(), "} }");
    });
  source.eraseOtherDirectives();
  std::string hiding;
  std::string restoring;
  for (const std::string& macro : stream_.initialMacros) {
    hiding += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", macro);
    restoring += fmt::format("#pragma pop_macro(\"{}\")\n", macro);
  }
  if (!earlyStartUp.empty())
    epilogue += fmt::format("static void xmp__declare(void) {{\n{}}}\n{}\n", earlyStartUp,
                            earlyCallOf("xmp__declare", isCxx));
  const std::string ending = fmt::format(
      "{}static void xmp__start(void) {{\n{}}}\n{}\n", epilogue, startUp,
      isCxx ? "static const int xmp__started = xmp_rt_at_start(xmp__start);"
            : "__attribute__((constructor)) static void xmp__load(void) { xmp_rt_at_start(xmp__start); }");
  source.noteGenerated(ending);
  return fmt::format(
      "/* Host code, generated by xmpcc: the source, with calls to the runtime in place of its directives. "
      "*/\n{}#include <xmpdev/{}>\n{}{}{}{}#line 1 \"<xmpcc>\"\n{}",
      hiding, isCxx ? "host.hpp" : "abi.h",
      isCxx ? "static const int xmp__running = xmp_rt_at_start(0);\n" : "", prologue_, restoring,
      source.render(), ending);
}

}  // namespace xmp
