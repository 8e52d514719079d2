#include "rewrite/models/constants.h"

#include <clang/AST/DeclTemplate.h>

namespace xmp::models {
namespace {

using Number = std::optional<long>;

/// The innermost declaration of a name among those that `code` has before a statement in it, or null.
const clang::NamedDecl* localNamed(const std::string& name, const clang::Stmt* code,
                                   const clang::Stmt* statement) {
  const clang::NamedDecl* found = nullptr;
  const auto consider = [&](const clang::Decl* each) {
    if (const auto* value = dyn_cast<clang::ValueDecl>(each); value != nullptr && nameOf(value) == name)
      found = value;
  };
  for (const clang::Stmt* part : code->children()) {
    if (part == nullptr) continue;
    if (part == statement) break;
    if (contains(part, [&](const clang::Stmt* each) { return each == statement; })) {
      const clang::NamedDecl* inner = localNamed(name, part, statement);
      return inner != nullptr ? inner : found;
    }
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(part))
      for (const clang::Decl* each : declarations->decls()) {
        consider(each);
        if (const auto* list = dyn_cast<clang::EnumDecl>(each)) llvm::for_each(list->enumerators(), consider);
      }
  }
  return found;
}

Number valueOfDeclaration(const clang::NamedDecl* declaration) {
  if (const auto* enumerator = dyn_cast<clang::EnumConstantDecl>(declaration))
    return enumerator->getInitVal().tryExtValue();
  const auto* variable = dyn_cast<clang::VarDecl>(declaration);
  if (variable == nullptr || isa<clang::ParmVarDecl>(variable) || !variable->getType().isConstQualified() ||
      variable->getAnyInitializer() == nullptr)
    return std::nullopt;
  return constantOf(variable->getASTContext(), variable->getAnyInitializer());
}

/// Null unless the scope is an instantiation of a template that has such a parameter.
const clang::TemplateArgument* argumentNamed(const std::string& name, const clang::DeclContext* scope) {
  const auto* function = dyn_cast<clang::FunctionDecl>(scope);
  const auto* record = dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
  const clang::TemplateDecl* pattern = nullptr;
  if (function != nullptr) pattern = function->getPrimaryTemplate();
  if (record != nullptr)
    pattern = dyn_cast_if_present<clang::ClassTemplateDecl*>(record->getInstantiatedFrom());
  if (pattern == nullptr) return nullptr;
  const clang::TemplateArgumentList& arguments =
      function != nullptr ? *function->getTemplateSpecializationArgs() : record->getTemplateArgs();
  for (const auto& [parameter, argument] : llvm::zip(*pattern->getTemplateParameters(), arguments.asArray()))
    if (parameter->getName() == name) return &argument;
  return nullptr;
}

class Formula {
 public:
  Formula(std::span<const Token> tokens, const clang::FunctionDecl* function, const clang::Stmt* statement)
      : rest_(tokens), function_(function), statement_(statement) {}

  Number whole() {
    const Number value = sum();
    return rest_.empty() ? value : std::nullopt;
  }

 private:
  static constexpr long kMost = 1 << 20;

  bool takes(std::string_view text) {
    if (rest_.empty() || rest_.front().text != text) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  Number sum() {
    Number value = product();
    for (bool adds = false; value && ((adds = takes("+")) || takes("-"));) {
      const Number term = product();
      value = term ? Number(adds ? *value + *term : *value - *term) : term;
    }
    return value;
  }

  Number product() {
    Number value = factor();
    for (bool multiplies = false; value && ((multiplies = takes("*")) || takes("/"));) {
      const long other = factor().value_or(0);
      if (other == 0 || std::abs(*value) > kMost) return std::nullopt;
      value = multiplies ? *value * other : *value / other;
    }
    return value;
  }

  Number factor() {
    if (takes("(")) {
      const Number inner = sum();
      return takes(")") ? inner : std::nullopt;
    }
    if (rest_.empty()) return std::nullopt;
    const Token& token = rest_.front();
    rest_ = rest_.subspan(1);
    long literal = 0;
    const Number value = token.isIdentifier ? valueNamed(token.text)
                         : llvm::StringRef(token.text).rtrim("uUlL").getAsInteger(0, literal) ? Number()
                                                                                              : literal;
    return value > -kMost && value < kMost ? value : std::nullopt;
  }

  Number valueNamed(const std::string& name) const {
    clang::ASTContext& context = function_->getASTContext();
    if (const clang::NamedDecl* local = localNamed(name, function_->getBody(), statement_))
      return valueOfDeclaration(local);
    for (const clang::DeclContext* scope = function_; scope != nullptr; scope = scope->getParent()) {
      if (const clang::TemplateArgument* argument = argumentNamed(name, scope))
        return argument->getKind() == clang::TemplateArgument::Integral
                   ? argument->getAsIntegral().tryExtValue()
                   : std::nullopt;
      if (scope->isFunctionOrMethod() || scope->isTransparentContext()) continue;
      if (const auto found = scope->lookup(&context.Idents.get(name)); !found.empty())
        return valueOfDeclaration(found.front());
    }
    return std::nullopt;
  }

  std::span<const Token> rest_;
  const clang::FunctionDecl* function_;
  const clang::Stmt* statement_;
};

}  // namespace

std::optional<long> constantIn(std::span<const Token> tokens, const clang::FunctionDecl* function,
                               const clang::Stmt* statement) {
  return Formula(tokens, function, statement).whole();
}

}  // namespace xmp::models
