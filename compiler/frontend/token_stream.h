#pragma once

#include <clang/Lex/Token.h>

#include <map>
#include <set>

#include "directive/directive.h"
#include "frontend/reporter.h"

namespace clang {
class Preprocessor;
}

namespace xmp {

/// The function whose calls hold a directive's number and expressions while Clang parses.
inline constexpr const char* kMarker = "__xmp_marker";

struct Inclusion {
  clang::SourceLocation begin, end;  ///< Of the #include's text.
  clang::FileID entered;             ///< Invalid if a guard skipped the header.
};

/// A whole translation unit, preprocessed, with a marker in place of each directive.
struct TokenStream {
  std::vector<clang::Token> tokens;
  std::vector<Directive> directives;  ///< By number. `where` is the '#'.
  std::vector<clang::SourceLocation> directiveEnds;
  std::map<size_t, clang::SourceLocation>
      pragmaBefore;              ///< By token: the first of the other pragmas just before it.
  std::set<size_t> afterOpenMp;  ///< The tokens that an OpenMP pragma stands before.
  std::vector<clang::SourceLocation> otherPragmas;
  std::vector<Inclusion> userInclusions;
};

/// The parser must exist already, since its pragma handlers take part.
TokenStream readTokens(clang::Preprocessor& preprocessor, Reporter& reporter);

}  // namespace xmp
