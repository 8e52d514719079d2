#pragma once

#include <functional>
#include <string>
#include <vector>
#include "support/host_view.h"
#include "support/warnings.h"

namespace clang {
class ASTConsumer;
class ASTContext;
class CompilerInstance;
}  // namespace clang

namespace xmp {

class Reporter;
class Respelling;
struct TokenStream;

/// Whose loops become device loops.
struct ModelOptions {
  bool openMp = false, openAcc = false;
  bool hostHasOpenMp = false;  ///< The user's OpenMP directives count.
  bool warnsOfOpenAcc = true;

  bool any() const { return openMp || openAcc; }
};

/// How far the respelling of those models' directives has come.
enum class ModelStage {
  Due,
  DueWithoutLoops,  ///< The file could not be translated with device loops in it.
  Done,
};

struct ParseOptions {
  std::string source;
  std::string clang, gccIncludes;  ///< The program whose headers to use, and the folder of gcc's own.
  std::vector<std::string> flags;  ///< For Clang.
  WarningPolicy warnings;
  bool remarks = false;
  HostView host;
  ModelOptions models;
  /// A file with nothing of XcalableMP in it is not parsed, unless it is to be checked, or its code is
  /// wanted.
  bool checksPlainFiles = false, readsPlainFiles = false;
};

/// Each tells a code generator of one declaration.
using Declarations = std::vector<std::function<void(clang::ASTConsumer&)>>;

/// A translation unit in which Clang has found no error.
struct Parsed {
  clang::ASTContext& context;
  const TokenStream& stream;
  Respelling& respelling;
  Reporter& reporter;
  clang::CompilerInstance& compiler;
  const Declarations& declarations;
  ModelStage& modelStage;  ///< If it is set to Done, the translation starts again.
  bool isPlain = false;  ///< The host compiler can take the file as it is, and Clang's messages are dropped.
};

enum class ParseResult {
  Failed,
  Plain,     ///< The host compiler can take the file as it is.
  Unread,    ///< The same, and no call of `consume` counts.
  Consumed,  ///< The last call of `consume` counts.
};

/// Runs Clang, and gives the AST to `consume`. If that asks for a respelling, all starts again from the new
/// text. The last round's diagnostics go to standard error.
ParseResult parse(const ParseOptions& options, const std::function<void(const Parsed&)>& consume);

}  // namespace xmp
