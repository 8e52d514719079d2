#include "directive/cursor.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace xmp {
namespace {

/// Whether `::` qualifies a name, rather than being two of a section's colons.
bool qualifies(const Token& before, const Token& after) {
  const bool endsOperand =
      !before.isIdentifier && (std::isalnum(before.text.back()) != 0 || depthChange(before) < 0);
  return after.isIdentifier && !endsOperand && before.text != "[";
}

}  // namespace

int depthChange(const Token& token) {
  if (token.text == "(" || token.text == "[") return 1;
  return token.text == ")" || token.text == "]" ? -1 : 0;
}

std::string spelled(std::span<const Token> tokens) {
  std::string joined;
  for (const Token& token : tokens) joined += (joined.empty() ? "" : " ") + token.text;
  return joined;
}

std::string Reference::text() const {
  std::string joined;
  for (const Token& token : name.tokens) joined += token.text;
  return joined;
}

std::string lowercase(std::string_view word) { return llvm::StringRef(word).lower(); }

std::string Expression::text() const {
  return tokens.size() == 1 ? tokens[0].text : "(" + spelled(tokens) + ")";
}

Cursor::Cursor(std::vector<Token> tokens, Location end, std::vector<Expression>& marked, bool isCxx)
    : marked_(marked) {
  tokens.push_back({"", end, false, static_cast<int>(tokens.size())});
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    const bool isColons =
        token->text == "::" && !(isCxx && token != tokens.begin() && qualifies(token[-1], token[1]));
    tokens_.insert(tokens_.end(), isColons ? 2 : 1,
                   isColons ? Token{":", token->where, false, token->origin} : *token);
  }
}

bool Cursor::acceptColons() {
  if (peek().text == ":" && peek(1).text == ":") return accept(":") && accept(":");
  return accept("::");
}

size_t Cursor::pastBrackets(size_t ahead) const {
  for (int depth = 0; !peek(ahead).text.empty() && (depth > 0 || peek(ahead).text == "["); ++ahead)
    depth += depthChange(peek(ahead));
  return ahead;
}

Expression Cursor::path(std::string_view what) {
  Expression result;
  if (peek().text == "::") result.tokens.push_back(take());
  result.tokens.push_back(identifier(what));
  for (;;) {
    size_t length = pastBrackets(0);
    const std::string& next = peek(length).text;
    if (next != "." && next != "->" && (next != "::" || length > 0)) return result;
    for (++length; length > 0; --length) {
      if (peek().text == ":" && std::ranges::count(result.tokens, "?", &Token::text) == 0)
        throw unsupported(peek().where, "a member of a section");
      result.tokens.push_back(take());
    }
    result.tokens.push_back(identifier("a member's name"));
  }
}

Token Cursor::take() { return atEnd() ? peek() : tokens_[position_++]; }

bool Cursor::accept(std::string_view text) {
  if (lowercase(peek().text) != text) return false;
  take();
  return true;
}

void Cursor::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
}

Token Cursor::identifier(std::string_view what) {
  if (!peek().isIdentifier) expected(what);
  return take();
}

void Cursor::expected(std::string_view what) const {
  throw UserError{peek().where, fmt::format("expected {}", what)};
}

void Cursor::list(const std::function<void()>& element) {
  expect("(");
  do {
    element();
  } while (accept(","));
  expect(")");
}

bool Cursor::atSeparator() const {
  return atEnd() || peek().text == "," || peek().text == ":" || depthChange(peek()) < 0;
}

Expression Cursor::expression() {
  Expression result;
  int depth = 0;
  int openConditionals = 0;
  while (!atEnd() && (depth > 0 || !atSeparator() || (peek().text == ":" && openConditionals > 0))) {
    if (peek().text == ";" || peek().text == "{" || peek().text == "}") break;
    if (depth == 0 && peek().text == "?") ++openConditionals;
    if (depth == 0 && peek().text == ":") --openConditionals;
    depth += depthChange(peek());
    result.tokens.push_back(take());
  }
  if (depth > 0) expected("a closing bracket");
  if (result.tokens.empty()) expected("an expression");
  return result;
}

Subscript Cursor::subscript() {
  Subscript result{peek().where};
  if (peek().text == "*" && (peek(1).text == "," || depthChange(peek(1)) < 0)) {
    result.isStar = accept("*");
    return result;
  }
  if (peek().text != ":") result.first = expression();
  result.isRange = accept(":");
  if (result.isRange && !atSeparator()) result.second = expression();
  if (result.isRange && accept(":")) result.step = expression();
  return result;
}

void Cursor::subscripts(Reference& reference) {
  auto& all = reference.subscripts;
  reference.parenthesised = peek().text == "(";
  if (reference.parenthesised) list([&] { all.insert(all.begin(), subscript()); });
  while (!reference.parenthesised && accept("[")) {
    all.push_back(subscript());
    expect("]");
  }
  if (all.size() > XMP_RT_MAX_RANK)
    throw UserError{all[XMP_RT_MAX_RANK].where,
                    fmt::format("at most {} dimensions are allowed", int{XMP_RT_MAX_RANK})};
}

Reference Cursor::reference(std::string_view what) {
  if (peek().text == "*") return {{{take()}}};
  Reference result{path(what)};
  subscripts(result);
  return result;
}

Item Cursor::item() {
  Item result{path("a variable's name")};
  auto& tokens = result.object.tokens;
  while (peek().text == "[") {
    const Token opener = take();
    Subscript part = subscript();
    const Token closer = peek();
    expect("]");
    if (part.isRange) {
      if (part.step) throw unsupported(part.step->where(), "a section with a step");
      mark(part);
      result.sections.push_back(part);
    } else if (part.first && result.sections.empty()) {
      tokens.push_back(opener);
      tokens.insert(tokens.end(), part.first->tokens.begin(), part.first->tokens.end());
      tokens.push_back(closer);
    } else {
      throw UserError{part.where, "expected a section such as '0:n'"};
    }
  }
  mark(result.object);
  return result;
}

std::vector<Item> Cursor::items() {
  std::vector<Item> all;
  list([&] { all.push_back(item()); });
  return all;
}

void Cursor::mark(Expression& expression) {
  expression.slot = static_cast<int>(marked_.size());
  marked_.push_back(expression);
}

void Cursor::mark(Subscript& subscript) {
  for (auto* part : {&subscript.first, &subscript.second, &subscript.step})
    if (*part) mark(**part);
}

bool separateIndex(Subscript& subscript, const std::vector<std::string>& indices) {
  if (!subscript.first || subscript.isRange) return true;
  auto& tokens = subscript.first->tokens;
  while (tokens.size() == 3 && tokens[0].text == "(") tokens = {tokens[1]};
  const auto isIndex = [&](const Token& token) { return std::ranges::count(indices, token.text) != 0; };
  const auto index = std::ranges::find_if(tokens, isIndex);
  if (index == tokens.end()) return true;

  bool isSum = std::ranges::count_if(tokens, isIndex) == 1 &&
               (index == tokens.begin() || index[-1].text == "+") &&
               (index + 1 == tokens.end() || index[1].text == "+" || index[1].text == "-");
  int depth = 0;
  for (const Token& token : tokens) {
    depth += depthChange(token);
    isSum &= depth > 0 ? &token != &*index
                       : token.text == "->" || token.text.find_first_of("<>=&|^?") == std::string::npos;
  }
  if (!isSum) return false;
  subscript.index = *index;
  *index = {"0", index->where};
  return true;
}

}  // namespace xmp
