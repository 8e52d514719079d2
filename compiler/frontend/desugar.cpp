#include "frontend/desugar.h"

#include <clang/Lex/Preprocessor.h>

namespace xmp {
namespace {

using clang::SourceLocation;

class Desugaring {
 public:
  Desugaring(const clang::Preprocessor& preprocessor, const Recording& recording, Respelling& respelling)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        tokens_(recording.tokens),
        respelling_(respelling) {}

  /// `openMpLoop` is a pragma just before this one, or null.
  void run(const RawPragma& pragma, const RawPragma* openMpLoop) {
    const std::vector<Token> words = wordsOf(preprocessor_, pragma.tokens);
    if (pragma.isOperator) return unquote(pragma, words);
    if (const std::vector<std::string> plain = splitCombined(words); !plain.empty()) {
      std::string text;
      for (const std::string& each : plain) text += respelling_.directive(pragma.begin, each);
      return respelling_.replace(pragma.begin, pragma.end, text);
    }
    const std::string name = nameOf(preprocessor_, pragma);
    if (name == "loop" && openMpLoop != nullptr) return move(pragma, words, openMpLoop->begin);
    if (name == "loop") return divideByTasks(pragma, words);
    const bool declares =
        name == "nodes" || name == "template" || name == "distribute" || name == "align" || name == "shadow";
    if (declares && isBeforeBody(pragma.position)) move(pragma, words, after(pragma.position));
  }

  void unquote(const RawPragma& pragma) { unquote(pragma, wordsOf(preprocessor_, pragma.tokens)); }

 private:
  /// Asks for the token's macro to be written out first, if it has one.
  SourceLocation after(size_t position) {
    const clang::Token& token = tokens_[position];
    if (token.getLocation().isFileID()) return token.getEndLoc();
    respelling_.writeOut(token.getLocation());
    throw unsupported(token.getLocation().getRawEncoding(), "rewriting this code inside a macro");
  }

  /// Whether the next token is a brace that nothing else encloses.
  bool isBeforeBody(size_t position) {
    for (; scanned_ < position; ++scanned_)
      depth_ +=
          int{tokens_[scanned_].is(clang::tok::l_brace)} - int{tokens_[scanned_].is(clang::tok::r_brace)};
    return depth_ == 0 && tokens_[position].is(clang::tok::l_brace);
  }

  void move(const RawPragma& pragma, const std::vector<Token>& words, SourceLocation to) {
    respelling_.replace(pragma.begin, pragma.end, "");
    respelling_.replace(to, to, respelling_.directive(pragma.begin, spelled(words)));
  }

  void unquote(const RawPragma& pragma, const std::vector<Token>& words) {
    if (respelling_.writeOut(pragma.begin)) return;
    if (pragma.begin.isMacroID())
      throw unsupported(pragma.begin.getRawEncoding(), "a directive in a system macro");
    std::optional<clang::Token> token;
    SourceLocation last = pragma.begin;
    int depth = 0;
    do {
      token = clang::Lexer::findNextToken(last, sources_, preprocessor_.getLangOpts());
      last = token->getLocation();
      depth += int{token->is(clang::tok::l_paren)} - int{token->is(clang::tok::r_paren)};
    } while (depth > 0 && token->isNot(clang::tok::eof));
    respelling_.replace(pragma.begin, token->getEndLoc(),
                        respelling_.directive(pragma.begin, spelled(words), pragma.model));
  }

  void divideByTasks(const RawPragma& pragma, const std::vector<Token>& words) {
    const Tokens following = tokens_.subspan(pragma.position);
    Directive directive;
    try {
      directive = directiveOf(preprocessor_, pragma, following);
    } catch (const UserError&) {
      return;  // It is reported in its turn, with the other directives' mistakes.
    }
    const std::vector<Counter> counters = countersOf(following);
    if (!directive.needsTasks || counters.empty()) return;
    const std::span all(words);
    const auto [first, end] = directive.onOrigins;
    const std::span on = all.subspan(first, end - first);
    size_t header = counters.front().header;
    for (const Token& word : on)
      if (const auto counter = std::ranges::find(counters, word.text, &Counter::name);
          counter != counters.end())
        header = std::max(header, counter->header);
    const SourceLocation body = after(pragma.position + partnerOf(following, header));
    respelling_.replace(
        pragma.begin, pragma.end,
        "#pragma xmp " + spelled(all.first(first)) + " __by_tasks " + spelled(all.subspan(end)));
    respelling_.replace(body, body, respelling_.directive(pragma.begin, "task " + spelled(on)));
  }

  const clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Tokens tokens_;
  Respelling& respelling_;
  size_t scanned_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string nameOf(const clang::Preprocessor& preprocessor, const RawPragma& pragma) {
  const auto wordAt = [&](size_t at) {
    return at < pragma.tokens.size() ? llvm::StringRef(preprocessor.getSpelling(pragma.tokens[at])).lower()
                                     : "";
  };
  return wordAt(wordAt(0) == "device" || wordAt(0) == "acc" ? 1 : 0);
}

void desugarDirectives(const clang::Preprocessor& preprocessor, const Recording& recording,
                       Respelling& respelling, Reporter& reporter) {
  Desugaring desugaring(preprocessor, recording, respelling);
  const RawPragma* openMpLoop = nullptr;
  for (const RawPragma& pragma : recording.pragmas) {
    const bool isAdjacent = openMpLoop != nullptr && openMpLoop->position == pragma.position;
    if (pragma.isOurs) reporter.attempt([&] { desugaring.run(pragma, isAdjacent ? openMpLoop : nullptr); });
    const bool takesLoop = pragma.model != Model::None &&
                           modelDirectiveOf(preprocessor, pragma).is({"for", "simd", "loop", "distribute"});
    openMpLoop = takesLoop ? &pragma : nullptr;
  }
}

void desugarModelOperators(const clang::Preprocessor& preprocessor, const Recording& recording,
                           Respelling& respelling) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  for (const RawPragma& pragma : recording.pragmas)
    if (pragma.model != Model::None && pragma.isOperator && !sources.isInSystemHeader(pragma.begin) &&
        (pragma.begin.isFileID() || respelling.isInMacroUse(pragma.begin)))
      Desugaring(preprocessor, recording, respelling).unquote(pragma);
}

}  // namespace xmp
