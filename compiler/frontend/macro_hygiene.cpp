#include "frontend/macro_hygiene.h"

#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

namespace xmp {
namespace {

/// All other names in generated code are the user's own, or start with `xmp_`. The value is whether a
/// parenthesis ever follows.
std::map<const clang::IdentifierInfo*, bool> unreservedWordsOf(const clang::Preprocessor& preprocessor,
                                                               const std::string& text) {
  using namespace clang::tok;
  clang::Lexer lexer({}, preprocessor.getLangOpts(), text.data(), text.data(), text.data() + text.size());
  std::vector<clang::Token> tokens;
  do {
    lexer.LexFromRawLexer(tokens.emplace_back());
  } while (tokens.back().isNot(eof));

  std::map<const clang::IdentifierInfo*, bool> words;
  size_t attributeEnd = 0;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].isNot(raw_identifier)) continue;
    const clang::IdentifierInfo* word = preprocessor.getIdentifierInfo(tokens[at].getRawIdentifier());
    if (word->isStr("__attribute__")) attributeEnd = partnerOf(tokens, at + 1);
    if (at < attributeEnd || word->isKeyword(preprocessor.getLangOpts()) ||
        (at > 0 && tokens[at - 1].isOneOf(period, arrow, coloncolon)))
      words[word] |= tokens[at + 1].is(l_paren);
  }
  return words;
}

class Renaming {
 public:
  Renaming(clang::Preprocessor& preprocessor, const clang::IdentifierInfo* name, const MacroMentions& macro)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        name_(name),
        macro_(macro),
        newName_("xmp__macro_" + name->getName().str()) {}

  /// System headers are not edited, so a macro that they use keeps its name.
  bool isPossible() const {
    return !preprocessor_.getIdentifierInfo(newName_)->hadMacroDefinition() &&
           llvm::none_of(macro_.places, [&](clang::SourceLocation place) {
             return sources_.isInSystemHeader(sources_.getFileLoc(place)) ||
                    sources_.isInSystemHeader(sources_.getSpellingLoc(place));
           });
  }

  /// Another macro may quote or paste the name, and must not see the new one.
  void writeOutUsers(Respelling& respelling) const {
    for (const clang::SourceLocation place : macro_.places)
      respelling.writeOut(place.isMacroID() ? place : place.getLocWithOffset(-1));
  }

  void rename(Respelling& respelling) const {
    for (const clang::SourceLocation place : macro_.places) {
      const clang::SourceLocation name = sources_.getSpellingLoc(place);
      if (!isBeforeMainFile(name)) respelling.replace(name, endOf(name), newName_);
    }
    if (macro_.initial == nullptr) return;
    const clang::FileID main = sources_.getMainFileID();
    const clang::SourceLocation start =
        sources_.getComposedLoc(main, sources_.getBufferData(main).starts_with("\xEF\xBB\xBF") ? 3 : 0);
    const llvm::StringRef rest =
        respelling.text(endOf(macro_.initial->getDefinitionLoc()),
                        preprocessor_.getLocForEndOfToken(macro_.initial->getDefinitionEndLoc()));
    respelling.replace(
        start, start, fmt::format("#undef {}\n#define {}{}\n", name_->getName().str(), newName_, rest.str()));
  }

 private:
  clang::SourceLocation endOf(clang::SourceLocation name) const {
    return name.getLocWithOffset(static_cast<int>(name_->getLength()));
  }

  bool isBeforeMainFile(clang::SourceLocation place) const {
    clang::FileID file = sources_.getFileID(place);
    while (file != preprocessor_.getPredefinesFileID() && sources_.getIncludeLoc(file).isValid())
      file = sources_.getFileID(sources_.getIncludeLoc(file));
    return file != sources_.getMainFileID();
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  const clang::IdentifierInfo* name_;
  const MacroMentions& macro_;
  std::string newName_;
};

}  // namespace

void renameCapturingMacros(clang::Preprocessor& preprocessor, const Recording& recording,
                           const std::string& generated, Respelling& respelling) {
  std::vector<Renaming> renamings;
  for (const auto& [word, isCalled] : unreservedWordsOf(preprocessor, generated)) {
    const auto macro = recording.macros.find(word);
    if (macro == recording.macros.end() ||
        !(macro->second.isObjectLike || (isCalled && macro->second.isDefined)))
      continue;
    if (const Renaming renaming(preprocessor, word, macro->second); renaming.isPossible())
      renamings.push_back(renaming);
  }
  for (const Renaming& renaming : renamings) renaming.writeOutUsers(respelling);
  if (!respelling.isEmpty()) return;
  for (const Renaming& renaming : renamings) renaming.rename(respelling);
}

}  // namespace xmp
