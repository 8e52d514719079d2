#include "frontend/desugar.h"
#include "frontend/token_text.h"

namespace xmp {

void desugarArrayCasts(const clang::Preprocessor& preprocessor, const Recording& recording,
                       Respelling& respelling, Reporter& /*reporter*/) {
  using namespace clang::tok;
  const TokenText text(preprocessor, recording, respelling);
  const Tokens tokens = text.tokens;
  const auto are = [&](size_t first, std::initializer_list<TokenKind> kinds) {
    return first + kinds.size() < tokens.size() &&
           llvm::equal(kinds, llvm::map_range(tokens.subspan(first, kinds.size()),
                                              std::mem_fn(&clang::Token::getKind)));
  };
  for (size_t at = 0; text.isCxx && at < tokens.size(); ++at) {
    if (!are(at, {l_paren, star, identifier, r_paren, l_square})) continue;
    size_t equals = at + 4;
    while (tokens[equals].is(l_square) && partnerOf(tokens, equals) + 1 < tokens.size())
      equals = partnerOf(tokens, equals) + 1;
    if (!are(equals, {equal, l_paren})) continue;
    const size_t close = partnerOf(tokens, equals + 1);
    const size_t extents = equals - (at + 4);
    const auto isSame = [](const clang::Token& one, const clang::Token& other) {
      return one.getKind() == other.getKind() &&
             (one.isLiteral() || one.getIdentifierInfo() == other.getIdentifierInfo());
    };
    if (close < equals + extents + 5 || !are(close - extents - 3, {l_paren, star, r_paren}) ||
        !std::ranges::equal(tokens.subspan(at + 4, extents), tokens.subspan(close - extents, extents),
                            isSame) ||
        llvm::none_of(
            tokens.subspan(at + 4, extents), [](const clang::Token& each) { return each.is(identifier); }) ||
        !tokens[equals + 1].getLocation().isFileID() || !tokens[close].getLocation().isFileID() ||
        !text.isUsers(close))
      continue;
    respelling.replace(tokens[equals + 1].getEndLoc(), tokens[close].getLocation(),
                       fmt::format("__typeof__({})", text.nameAt(at + 2).str()));
  }
}

}  // namespace xmp
