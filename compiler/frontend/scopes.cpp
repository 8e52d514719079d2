#include "frontend/scopes.h"

namespace xmp {

void Scopes::pass(const clang::Token& token) {
  using namespace clang::tok;
  if (token.is(l_brace)) open_.push_back({next_ == Kind::File && kind() != Kind::File ? Kind::Block : next_});
  if (token.is(r_brace) && open_.size() > 1) {
    Scope closed = std::move(open_.back());
    open_.pop_back();
    // A namespace's names stay within reach.
    if (closed.kind == Kind::File) open_.back().names.merge(closed.names);
  }
  if (token.isOneOf(kw_namespace, string_literal)) next_ = Kind::File;
  if (token.isOneOf(kw_struct, kw_class, kw_union)) next_ = Kind::Class;
  if (token.isOneOf(l_brace, r_brace, semi, r_paren, equal)) next_ = Kind::Block;
}

void Scopes::declare(const Directive& directive) {
  const bool isSpace =
      directive.kind == Directive::Kind::Nodes || directive.kind == Directive::Kind::Template;
  if (isSpace || directive.kind == Directive::Kind::Align)
    for (const Reference& object : directive.objects) open_.back().names[object.text()] = isSpace;
}

bool Scopes::isSpace(const std::string& name) const {
  for (auto scope = open_.rbegin(); scope != open_.rend(); ++scope)
    if (const auto found = scope->names.find(name); found != scope->names.end()) return found->second;
  return false;
}

}  // namespace xmp
