#include "frontend/token_stream.h"

#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

#include "frontend/desugar.h"
#include "frontend/scopes.h"

namespace xmp {
namespace {

using namespace clang::tok;

/// Every name in an `align`.
std::set<const clang::IdentifierInfo*> alignedNames(const clang::Preprocessor& preprocessor,
                                                    const Recording& recording) {
  std::set<const clang::IdentifierInfo*> names;
  for (const RawPragma& pragma : recording.pragmas)
    if (pragma.isOurs && nameOf(preprocessor, pragma) == "align")
      for (const clang::Token& token : pragma.tokens)
        if (token.is(identifier)) names.insert(token.getIdentifierInfo());
  return names;
}

/// Copies the recorded tokens into the stream, with the markers.
class Marking {
 public:
  Marking(clang::Preprocessor& preprocessor, const Recording& recording, Respelling& respelling,
          Reporter& reporter, TokenStream& stream)
      : preprocessor_(preprocessor),
        tokens_(recording.tokens),
        respelling_(respelling),
        reporter_(reporter),
        stream_(stream),
        aligned_(alignedNames(preprocessor, recording)) {}

  void copyUpTo(size_t position) {
    while (copied_ < position) {
      const clang::Token& token = stream_.tokens.emplace_back(tokens_[copied_++]);
      if (token.isAnnotation()) continue;
      scopes_.pass(token);
      previous_ = token.getKind();
      if (token.isNot(identifier)) continue;
      if (token.getIdentifierInfo()->isStr("xmp_desc_of") && tokens_[copied_].is(l_paren)) {
        markDescriptor();
      } else if (scopes_.kind() == Scopes::Kind::File && aligned_.contains(token.getIdentifierInfo())) {
        while (tokens_[copied_].is(l_square)) markExtent();
      }
    }
  }

  void add(RawPragma pragma) {
    if (nameOf(preprocessor_, pragma) == "gmove") takeStatement(pragma);
    Directive directive = directiveOf(preprocessor_, pragma, tokens_.subspan(copied_));
    checkPlace(directive);
    constexpr int kMostStacked = 256;  // As Clang allows of braces.
    stacked_ = directive.isConstruct() && previous_ == kw_else ? stacked_ + 1 : 1;
    if (stacked_ == kMostStacked + 1)
      throw UserError{directive.where, fmt::format("at most {} constructs may nest", kMostStacked)};
    addMarker(directive, pragma);
    scopes_.declare(directive);
    previous_ = directive.isConstruct() ? kw_else : semi;
    stream_.directives.push_back(std::move(directive));
    stream_.directiveEnds.push_back(pragma.end);
  }

 private:
  void copy(Tokens tokens) { stream_.tokens.insert(stream_.tokens.end(), tokens.begin(), tokens.end()); }

  /// A template or a node array is no expression, so its name becomes a string.
  void markDescriptor() {
    stream_.tokens.back().setIdentifierInfo(preprocessor_.getIdentifierInfo(kDescriptorOf));
    const size_t close = partnerOf(tokens_, copied_);
    where_ = stream_.tokens.emplace_back(tokens_[copied_++]).getLocation();
    const std::vector<Token> words =
        wordsOf(preprocessor_, tokens_.subspan(copied_, close - std::min(close, copied_)));
    const bool isSpace = !words.empty() && (words.size() == 1 || words.end()[-2].text == "::") &&
                         scopes_.isSpace(words.back().text);
    putLiteral(numeric_constant, isSpace ? "1" : "0");
    put({comma});
    if (!isSpace) return;
    putLiteral(string_literal, '"' + Reference{{words}}.text() + '"');
    copied_ = close;
  }

  /// A distributed array may take its extent from a variable: `[__builtin_constant_p(n) ? (n) : 1]`.
  void markExtent() {
    const size_t close = partnerOf(tokens_, copied_);
    const Tokens extent = tokens_.subspan(copied_ + 1, close - copied_ - 1);
    where_ = stream_.tokens.emplace_back(tokens_[copied_]).getLocation();
    const bool mayVary = llvm::any_of(extent, [](const clang::Token& token) { return token.is(identifier); });
    if (mayVary) {
      putName("__builtin_constant_p");
      put({l_paren});
      copy(extent);
      put({r_paren, question, l_paren});
    }
    copy(extent);
    if (mayVary) {
      put({r_paren, colon});
      putLiteral(numeric_constant, "1");
    }
    if (close + 1 < tokens_.size()) stream_.tokens.push_back(tokens_[close]);
    copied_ = std::min(close + 1, tokens_.size() - 1);
  }

  /// Sections are not C, so a gmove's assignment becomes part of the directive, after a semicolon.
  void takeStatement(RawPragma& pragma) {
    const Tokens rest = tokens_.subspan(copied_);
    const auto end = std::ranges::find_if(rest, [](const clang::Token& token) {
      return token.isOneOf(semi, l_brace, r_brace, eof) || token.isAnnotation();
    });
    if (end->is(semi) && end->getLocation().isMacroID()) respelling_.writeOut(end->getLocation());
    if (end->isNot(semi) || end->getLocation().isMacroID())
      throw UserError{pragma.begin.getRawEncoding(), "a 'gmove' directive must be followed by an assignment"};
    pragma.tokens.push_back(*end);
    pragma.tokens.insert(pragma.tokens.end(), rest.begin(), end);
    pragma.end = end->getEndLoc();
    copied_ += end - rest.begin() + 1;
  }

  void checkPlace(const Directive& directive) const {
    const auto saying = [&](const char* what) {
      return UserError{
          directive.where,
          fmt::format("a{} '{}' directive {}", directive.name[0] == 'a' ? "n" : "", directive.name, what)};
    };
    const clang::Token& next =
        *llvm::find_if_not(tokens_.subspan(copied_), std::mem_fn(&clang::Token::isAnnotation));
    const bool declares = directive.mayBeAtFileScope();
    if (scopes_.kind() != Scopes::Kind::Block && !declares) throw saying("must stand inside a function");
    if (scopes_.kind() == Scopes::Kind::Class)
      throw saying(
          "cannot stand among a struct's members; put it after the struct, and name a member as "
          "'tag.member'");
    if (directive.kind == Directive::Kind::Array)
      throw saying("must be followed by an assignment to an array section");
    if (directive.isLoop() && next.isNot(kw_for)) throw saying("must be followed by a 'for' loop");
    if (directive.isConstruct() && next.isOneOf(r_brace, eof))
      throw saying("must be followed by a statement");
    if (directive.isConstruct() || directive.kind == Directive::Kind::Gmove ||
        (previous_ != r_paren && previous_ != kw_else && previous_ != kw_do))
      return;
    if (declares) throw saying("cannot be the body of a statement by itself; put braces around it");
    reporter_.warn(
        Warning::Unbraced,
        saying("is the whole body of this statement, but with directives ignored the next line would be; put "
               "braces around it"));
  }

  /// `if (marker) {} else` before a construct's statement; else `marker;`, which at file scope is an
  /// assertion.
  void addMarker(const Directive& directive, const RawPragma& pragma) {
    const bool isAssertion = scopes_.kind() == Scopes::Kind::File;
    where_ = pragma.begin;
    if (isAssertion) put({kw__Static_assert, l_paren, kw_sizeof, l_paren});
    if (directive.isConstruct()) put({kw_if, l_paren});
    putName(kMarker);
    put({l_paren});
    putLiteral(numeric_constant, std::to_string(stream_.directives.size()));
    for (const Expression& expression : directive.expressions) {
      put({comma});
      putOperand(expression, pragma, directive.cost && directive.cost->slot == expression.slot);
    }
    put({r_paren});
    if (isAssertion) put({r_paren, r_paren});
    if (directive.isConstruct()) put({r_paren, l_brace, r_brace, kw_else});
    if (!directive.isConstruct()) put({semi});
  }

  /// In C++, `((void)(operand), 0)`, since an argument would be copied. A cost may use the loop's index,
  /// which is not declared yet: `({ long i; cost; })`.
  void putOperand(const Expression& expression, const RawPragma& pragma, bool isCost) {
    const bool isCxx = preprocessor_.getLangOpts().CPlusPlus;
    if (isCxx) put({l_paren, l_paren, kw_void, r_paren, l_paren});
    if (isCost) {
      put({l_paren, l_brace});
      std::set<std::string> declared;
      for (const Counter& counter : countersOf(tokens_.subspan(copied_))) {
        if (!declared.insert(counter.name).second) continue;
        put({kw_long});
        putName(counter.name);
        put({semi});
      }
    }
    for (const Token& token : expression.tokens) {
      if (token.origin < 0) putLiteral(numeric_constant, token.text);
      if (token.origin >= 0) stream_.tokens.push_back(pragma.tokens[token.origin]);
    }
    if (isCost) put({semi, r_brace, r_paren});
    if (!isCxx) return;
    put({r_paren, comma});
    putLiteral(numeric_constant, "0");
    put({r_paren});
  }

  void put(std::initializer_list<TokenKind> kinds) {
    for (const TokenKind kind : kinds) {
      clang::Token& token = stream_.tokens.emplace_back();
      token.startToken();
      token.setKind(kind);
      token.setLocation(where_);
      if (const char* keyword = getKeywordSpelling(kind))
        token.setIdentifierInfo(preprocessor_.getIdentifierInfo(keyword));
    }
  }

  void putName(const std::string& name) {
    put({identifier});
    stream_.tokens.back().setIdentifierInfo(preprocessor_.getIdentifierInfo(name));
  }

  void putLiteral(TokenKind kind, const std::string& text) {
    put({kind});
    preprocessor_.CreateString(text, stream_.tokens.back(), where_, where_);
  }

  clang::Preprocessor& preprocessor_;
  Tokens tokens_;
  Respelling& respelling_;
  Reporter& reporter_;
  TokenStream& stream_;
  std::set<const clang::IdentifierInfo*> aligned_;
  Scopes scopes_;
  size_t copied_ = 0;
  TokenKind previous_ = semi;
  int stacked_ = 0;  ///< The constructs that stand before one statement.
  clang::SourceLocation where_;
};

}  // namespace

TokenStream markDirectives(clang::Preprocessor& preprocessor, const Recording& recording,
                           Respelling& respelling, Reporter& reporter) {
  TokenStream stream;
  stream.userInclusions = recording.userInclusions;
  stream.initialMacros = recording.initialMacros;
  Marking marking(preprocessor, recording, respelling, reporter, stream);
  for (const RawPragma& pragma : recording.pragmas) {
    marking.copyUpTo(pragma.position);
    if (pragma.isOurs) {
      reporter.attempt([&] { marking.add(pragma); });
    } else {
      stream.pragmaBefore.emplace(stream.tokens.size(), pragma.begin);
      stream.otherPragmas.push_back(pragma.begin);
      if (pragma.model == Model::None) continue;
      const ModelDirective& directive =
          stream.models.emplace_back(modelDirectiveOf(preprocessor, pragma), stream.tokens.size()).first;
      if (pragma.model == Model::OpenMp && directive.isConstruct())
        stream.afterOpenMp.insert(stream.tokens.size());
    }
  }
  marking.copyUpTo(recording.tokens.size());
  return stream;
}

}  // namespace xmp
