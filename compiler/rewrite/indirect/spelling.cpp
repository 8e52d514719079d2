#include "rewrite/indirect/spelling.h"

namespace xmp::indirect {

using clang::CharSourceRange;
using clang::SourceLocation;

CharSourceRange Spelling::rangeOf(clang::SourceRange tokens) const {
  const CharSourceRange range = clang::Lexer::makeFileCharRange(CharSourceRange::getTokenRange(tokens),
                                                                sources_, body_.context.getLangOpts());
  // A macro may use its argument in several ways.
  for (const SourceLocation end : {tokens.getBegin(), tokens.getEnd()})
    if (end.isMacroID() && (range.isInvalid() || sources_.isMacroArgExpansion(end)) &&
        respelling_.writeOut(end))
      throw Unspellable{};
  if (range.isInvalid()) throw Unspellable{};
  return range;
}

std::string Spelling::of(const clang::Expr* expr, const Replacement& replacement) const {
  const std::optional<std::string> whole = replacement(expr);
  return whole ? *whole : partsOf(expr, rangeOf(expr->getSourceRange()), replacement);
}

std::string Spelling::partsOf(const clang::Stmt* code, CharSourceRange range,
                              const Replacement& replacement) const {
  std::map<SourceLocation, std::pair<SourceLocation, std::string>> edits;
  const std::function<void(const clang::Stmt*)> visit = [&](const clang::Stmt* parent) {
    if (isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXDefaultArgExpr>(parent)) return;
    for (const clang::Stmt* part : xmp::partsOf(parent)) {
      if (part == nullptr) continue;
      const auto* expr = dyn_cast<clang::Expr>(part);
      const std::optional<std::string> text = expr != nullptr ? replacement(expr) : std::nullopt;
      if (!text) {
        visit(part);
        continue;
      }
      const CharSourceRange own = rangeOf(part->getSourceRange());
      if (own.getBegin() < range.getBegin() || range.getEnd() < own.getEnd()) throw Unspellable{};
      edits[own.getBegin()] = {own.getEnd(), *text};
    }
  };
  visit(code);
  std::string text;
  SourceLocation copied = range.getBegin();
  for (const auto& [begin, edit] : edits) {
    if (begin < copied) throw Unspellable{};
    text += respelling_.text(copied, begin).str() + edit.second;
    copied = edit.first;
  }
  return text + respelling_.text(copied, range.getEnd()).str();
}

std::optional<clang::Token> Spelling::tokenAfter(SourceLocation token) const {
  const auto after = [&](SourceLocation place) {
    return clang::Lexer::findNextToken(place, sources_, body_.context.getLangOpts());
  };
  std::optional<clang::Token> next = after(token);
  // An earlier round has left `#line` after its edits.
  while (next && next->is(clang::tok::hash)) {
    const unsigned line = sources_.getSpellingLineNumber(next->getLocation());
    while (next && next->isNot(clang::tok::eof) &&
           sources_.getSpellingLineNumber(next->getLocation()) == line)
      next = after(next->getLocation());
  }
  return next;
}

std::string Spelling::declarationOf(const clang::DeclStmt* declarations, const clang::VarDecl* variable,
                                    const Replacement& replacement) const {
  const CharSourceRange all = rangeOf({declarations->getBeginLoc(), variable->getEndLoc()});
  const auto* const position = llvm::find(declarations->decls(), variable);
  const auto* first = *llvm::find_if(declarations->decls(),
                                     [](const clang::Decl* each) { return isa<clang::VarDecl>(each); });
  std::string specifiers;
  SourceLocation begin = all.getBegin();
  if (first != variable) {
    // The specifiers end where the first declarator starts, and this one starts after a comma.
    specifiers =
        respelling_.text(begin, rangeOf({first->getLocation(), first->getLocation()}).getBegin()).str();
    const size_t closed = specifiers.find_last_of(">)");
    specifiers.resize(std::min(specifiers.size(),
                               specifiers.find_first_of("*&(", closed != std::string::npos ? closed : 0)));
    const auto comma = tokenAfter(sources_.getExpansionRange(position[-1]->getEndLoc()).getEnd());
    if (!comma || comma->isNot(clang::tok::comma)) throw Unspellable{};
    begin = comma->getEndLoc();
  }
  const CharSourceRange range = CharSourceRange::getCharRange(begin, all.getEnd());
  const clang::Expr* value = variable->getInit();
  if (value == nullptr) return specifiers + " " + textOf(range) + ";";
  const std::optional<std::string> whole = replacement(value);
  if (!whole) return specifiers + " " + partsOf(value, range, replacement) + ";";
  const CharSourceRange own = rangeOf(value->getSourceRange());
  return fmt::format("{} {}{}{};", specifiers, respelling_.text(begin, own.getBegin()).str(), *whole,
                     respelling_.text(own.getEnd(), range.getEnd()).str());
}

SourceLocation Spelling::endOf(const clang::Stmt* statement) const {
  const clang::LangOptions& language = body_.context.getLangOpts();
  const SourceLocation end = statement->getEndLoc();
  if (end.isMacroID() && !clang::Lexer::isAtEndOfMacroExpansion(end, sources_, language)) {
    respelling_.writeOut(end);
    throw Unspellable{};
  }
  SourceLocation last = sources_.getExpansionRange(end).getEnd();
  const char character = *sources_.getCharacterData(last);
  if (const auto next = tokenAfter(last); next && next->is(clang::tok::semi) && character != ';')
    last = next->getLocation();
  return clang::Lexer::getLocForEndOfToken(last, 0, sources_, language);
}

std::pair<SourceLocation, SourceLocation> Spelling::extentOf(const clang::Stmt* statement) const {
  if (const Placed* atomic = body_.atomicOn(statement))
    return {decode(atomic->directive.where), endOf(atomic->body)};
  return {rangeOf({statement->getBeginLoc(), statement->getBeginLoc()}).getBegin(), endOf(statement)};
}

std::string Spelling::directive(Location where, const std::string& words, Model model) const {
  return respelling_.directive(sources_.getExpansionLoc(decode(where)), words, model) +
         lineOf(where).substr(1);
}

std::string Spelling::lineOf(Location where) const {
  return "\n" + lineMarker(sources_, sources_.getExpansionLoc(decode(where))) + "\n";
}

unsigned Spelling::lineNumberOf(Location where) const {
  return sources_.getPresumedLineNumber(sources_.getExpansionLoc(decode(where)));
}

std::string Spelling::recordTypeOf(const Access& access) const {
  std::string first = of(access.base);
  for (size_t axis = 0; axis < access.subscripts.size(); ++axis) first += "[0]";
  return "__typeof__(" + first + ")";
}

std::string counterOf(const Body& body, const NestLoop& loop) {
  std::string counter = "(long)" + nameOf(loop.index);
  if (loop.isCyclic) {
    const Reference& on = body.placed.directive.on.value();
    const Expression& offset = on.subscripts[loop.axis].first.value();
    const std::optional<long> width = body.mapping.resolve(body.placed, on).axes[loop.axis].width;
    const std::string distance = fmt::format("({} + {} - xmp__start{})", counter, offset.text(), loop.axis);
    counter = fmt::format("({0} / xmp__period{1} * {2} + {0} % {2})", distance, loop.axis,
                          width ? std::to_string(*width) : fmt::format("xmp__width{}", loop.axis));
  }
  return loop.descending ? "-" + counter : counter;
}

}  // namespace xmp::indirect
