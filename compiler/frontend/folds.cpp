#include "frontend/folds.h"

#include <vector>

namespace xmp {
namespace {

/// A fold's dots follow an operator or its parenthesis, and a pack expansion's follow an operand.
bool isFold(llvm::ArrayRef<clang::Token> tokens, size_t dots) {
  using namespace clang::tok;
  const clang::Token& before = tokens[dots - 1];
  return tokens[dots].is(ellipsis) && getPunctuatorSpelling(before.getKind()) != nullptr &&
         !before.isOneOf(r_paren, r_square, r_brace, plusplus, minusminus);
}

}  // namespace

Folds::Folds(llvm::ArrayRef<clang::Token> tokens) {
  using namespace clang::tok;
  std::vector<size_t> members;  // Of the open brackets, each starting with the bracket.
  std::vector<size_t> starts;
  for (size_t position = 0; position < tokens.size(); ++position) {
    if (tokens[position].isOneOf(r_paren, r_square, r_brace) && !starts.empty()) {
      const auto inside = llvm::ArrayRef(members).drop_front(starts.back() + 1);
      const size_t opening = members[starts.back()];
      if (tokens[opening].is(l_paren) &&
          llvm::any_of(inside, [&](size_t each) { return isFold(tokens, each); }))
        for (const size_t each : inside) around_[each] = {opening, position};
      members.resize(starts.back() + 1);
      starts.pop_back();
    }
    if (tokens[position].isOneOf(l_paren, l_square, l_brace)) starts.push_back(members.size());
    members.push_back(position);
  }
}

TokenPositions Folds::widened(TokenPositions range) const {
  for (const size_t end : {range.first, range.second})
    if (const auto fold = around_.find(end); fold != around_.end())
      return widened(
          {std::min(range.first, fold->second.first), std::max(range.second, fold->second.second)});
  return range;
}

}  // namespace xmp
