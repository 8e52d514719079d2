#pragma once

#include <map>
#include <set>

#include "frontend/builtins.h"
#include "frontend/reporter.h"
#include "frontend/respelling.h"

namespace xmp {

/// A whole translation unit, preprocessed, with a marker in place of each directive.
struct TokenStream {
  std::vector<clang::Token> tokens;
  std::vector<Directive> directives;  ///< By number. `where` is the '#'.
  std::vector<clang::SourceLocation> directiveEnds;
  std::map<size_t, clang::SourceLocation>
      pragmaBefore;              ///< By token: the first of the other pragmas just before it.
  std::set<size_t> afterOpenMp;  ///< The tokens that the pragma of an OpenMP construct stands before.
  std::vector<clang::SourceLocation> otherPragmas;
  /// Those of OpenMP and OpenACC, each with the number of the token that follows it.
  std::vector<std::pair<ModelDirective, size_t>> models;
  std::vector<Inclusion> userInclusions;
  std::vector<clang::FileID> respelled;
  std::set<std::string> initialMacros;  ///< As in a Recording.
};

TokenStream markDirectives(clang::Preprocessor& preprocessor, const Recording& recording,
                           Respelling& respelling, Reporter& reporter);

}  // namespace xmp
