#pragma once

#include <clang/Lex/Token.h>

#include <map>
#include <memory>
#include <set>
#include <span>

#include "directive/model.h"

namespace clang {
class MacroInfo;
class Preprocessor;
}  // namespace clang

namespace xmp {

using Tokens = std::span<const clang::Token>;

struct RawPragma {
  size_t position = 0;               ///< Of the token that follows it.
  clang::SourceLocation begin, end;  ///< The end is known only of ours and the models'.
  bool isOurs = false;
  bool isOperator = false;
  std::vector<clang::Token> tokens{};
  Model model = Model::None;
};

struct Inclusion {
  clang::SourceLocation begin, end;  ///< Of the #include's text.
  clang::FileID entered;             ///< Invalid if a guard skipped the header.
};

/// A use, in the user's text, of a macro of the user's.
struct MacroUse {
  clang::SourceLocation begin, end;  ///< Of its text.
  std::string expansion;             ///< The macros that its definition uses remain.
};

/// Where a name is defined, tested or expanded as a macro.
struct MacroMentions {
  std::set<clang::SourceLocation> places;
  bool isDefined = false, isObjectLike = false;  ///< At some time.
  const clang::MacroInfo* initial = nullptr;     ///< As the command line and its -include files leave it.
};

/// A whole translation unit, preprocessed.
struct Recording {
  std::vector<clang::Token> tokens;
  std::vector<RawPragma> pragmas;
  std::vector<Inclusion> userInclusions;
  std::vector<MacroUse> macroUses;
  /// Only names that start with a small letter, as the words of generated code do.
  std::map<const clang::IdentifierInfo*, MacroMentions> macros;
  std::set<std::string> initialMacros;   ///< The user's, from the command line and its -include files.
  std::vector<clang::FileID> userFiles;  ///< One for each time that a file is read.
  std::map<clang::SourceLocation, clang::SourceLocation>
      skipped;  ///< The ranges that conditionals leave out.
};

/// The parser must exist already, since its pragma handlers take part. It must have been made as for OpenMP
/// and OpenACC.
std::shared_ptr<const Recording> record(clang::Preprocessor& preprocessor);

std::vector<Token> wordsOf(const clang::Preprocessor& preprocessor, Tokens tokens);
ModelDirective modelDirectiveOf(const clang::Preprocessor& preprocessor, const RawPragma& pragma);
/// The position of the bracket that closes or opens the one at `position`, or else of the last or first
/// token.
size_t partnerOf(Tokens tokens, size_t position);

struct Counter {
  std::string name;
  size_t header;  ///< The position of its loop's parenthesis.
};
/// Of the `for` loops in the statement that `tokens` start with.
std::vector<Counter> countersOf(Tokens tokens);

/// Throws UserError.
Directive directiveOf(const clang::Preprocessor& preprocessor, const RawPragma& pragma, Tokens following);

}  // namespace xmp
