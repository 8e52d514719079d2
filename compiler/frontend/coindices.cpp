#include "frontend/coindices.h"

#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

#include "frontend/builtins.h"
#include "frontend/desugar.h"

namespace xmp {
namespace {

using namespace clang::tok;

/// Whether what follows some brackets makes them a lambda's captures, or the name of an `asm` operand.
bool continuesOtherwise(const TokenText& text, const Coindex& coindex, const Coarrays& coarrays) {
  const clang::Token& next = text.tokens[coindex.end];
  if (coindex.declares(text.tokens)) return false;
  if (next.isOneOf(less, arrow))
    return !coarrays.contains(text.nameAt(variableOf(text, coindex.object).end - 1)) ||
           text.tokens[coindex.end + 1].isOneOf(kw_class, kw_typename, kw_template, kw_auto);
  return next.isOneOf(l_brace, l_paren, l_square, string_literal) ||
         (!next.isAnnotation() && !next.isLiteral() && next.getIdentifierInfo() != nullptr &&
          !next.getIdentifierInfo()->isCPlusPlusOperatorKeyword());
}

}  // namespace

Coarrays coarraysOf(const clang::Preprocessor& preprocessor, const Recording& recording) {
  Coarrays coarrays;
  for (const RawPragma& pragma : recording.pragmas) {
    if (!pragma.isOurs || nameOf(preprocessor, pragma) != "coarray") continue;
    const Directive directive =
        directiveOf(preprocessor, pragma, Tokens(recording.tokens).subspan(pragma.position));
    for (const Item& item : directive.items)
      if (!directive.on) coarrays.emplace(item.object.tokens.back().text, directive.cosubscripts.size() + 1);
  }
  return coarrays;
}

std::vector<Coindex> coindicesOf(const TokenText& text, const Coarrays& coarrays) {
  const Tokens tokens = text.tokens;
  std::vector<Coindex> found;
  for (size_t at = 1; at + 4 < tokens.size(); ++at) {
    if (tokens[at].isNot(colon) || tokens[at + 1].isNot(l_square) ||
        !tokens[at - 1].isOneOf(identifier, r_square, r_paren) || !text.isUsers(at))
      continue;
    Coindex coindex{chainAround(tokens, at), {}, at + 1};
    while (tokens[coindex.end].is(l_square) && !tokens[coindex.end + 1].isOneOf(l_square, r_square) &&
           partnerOf(tokens, coindex.end) + 2 < tokens.size()) {
      coindex.cosubscripts.push_back({coindex.end + 1, partnerOf(tokens, coindex.end)});
      coindex.end = coindex.cosubscripts.back().end + 1;
    }
    if (!coindex.cosubscripts.empty() && !coindex.object.empty() &&
        !continuesOtherwise(text, coindex, coarrays))
      found.push_back(std::move(coindex));
  }
  return found;
}

TokenRange variableOf(const TokenText& text, TokenRange object) {
  size_t end = object.begin + 1;
  while (end < object.end && text.tokens[end].isOneOf(identifier, coloncolon)) ++end;
  return {object.begin, end};
}

std::string withinText(const std::string& element) {
  return fmt::format("(void){}(0, sizeof((void)({}), 0)); ", kWithin, element);
}

std::string imageText(const TokenText& text, const Coindex& coindex) {
  std::string call = fmt::format("xmp_rt_image_of(__FILE__, __LINE__, (long)&{}, {}",
                                 text.of(variableOf(text, coindex.object)), coindex.cosubscripts.size());
  for (const TokenRange cosubscript : coindex.cosubscripts)
    call += fmt::format(", (long)({})", text.of(cosubscript));
  return call + ")";
}

}  // namespace xmp
