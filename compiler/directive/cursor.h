#pragma once

#include <functional>
#include <string_view>

#include "directive/directive.h"

namespace xmp {

/// Reads the parts that directives share. Its methods throw UserError.
class Cursor {
 public:
  /// `marked` collects the expressions that Clang is to parse.
  Cursor(std::vector<Token> tokens, Location end, std::vector<Expression>& marked, bool isCxx);

  bool atEnd() const { return position_ + 1 == tokens_.size(); }
  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }
  Token take();
  /// Words match in either case.
  bool accept(std::string_view text);
  bool acceptColons();
  void expect(std::string_view text);
  Token identifier(std::string_view what);
  [[noreturn]] void expected(std::string_view what) const;

  /// Calls `element` for each of a list in parentheses.
  void list(const std::function<void()>& element);
  /// Up to a comma, colon or closing bracket that is not its own.
  Expression expression();
  Subscript subscript();
  /// Subscripts in either bracket style, or none, for `reference`.
  void subscripts(Reference& reference);
  /// A name with its qualifiers, and all that leads to its last member.
  Expression path(std::string_view what);
  /// How far ahead the first token is that follows any square brackets there.
  size_t pastBrackets(size_t ahead) const;
  Reference reference(std::string_view what);
  Item item();
  std::vector<Item> items();

  void mark(Expression& expression);
  void mark(Subscript& subscript);

 private:
  bool atSeparator() const;

  std::vector<Token> tokens_;
  size_t position_ = 0;
  std::vector<Expression>& marked_;
};

/// 1 for an opening bracket, -1 for a closing one.
int depthChange(const Token& token);
std::string lowercase(std::string_view word);

/// Rewrites a subscript such as `i + 1` as the index `i` with the offset `0 + 1`, if it names one of
/// `indices`. False if it names one in another way.
bool separateIndex(Subscript& subscript, const std::vector<std::string>& indices);

}  // namespace xmp
