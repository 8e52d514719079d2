#pragma once

#include "frontend/respelling.h"
#include "rewrite/indirect/scheme.h"

namespace xmp::indirect {

/// Some code cannot be copied or edited as text. If a macro is in the way, it has been asked to be written
/// out.
struct Unspellable {};

struct Edit {
  clang::SourceLocation begin, end;
  std::string text;
  bool operator==(const Edit&) const = default;
};

/// The user's text, in pieces.
class Spelling {
 public:
  /// Gives other text for an expression, or nothing.
  using Replacement = std::function<std::optional<std::string>(const clang::Expr*)>;

  Spelling(const Body& body, Respelling& respelling) : body_(body), respelling_(respelling) {}

  /// These throw Unspellable.
  clang::CharSourceRange rangeOf(clang::SourceRange tokens) const;
  std::string of(const clang::Stmt* code) const { return textOf(rangeOf(code->getSourceRange())); }
  /// With the outermost parts of it replaced that `replacement` knows.
  std::string of(const clang::Expr* expr, const Replacement& replacement) const;
  /// The same, but it is not asked about the whole.
  std::string partsOf(const clang::Stmt* code, clang::CharSourceRange range,
                      const Replacement& replacement) const;
  /// A declaration of one of a statement's variables.
  std::string declarationOf(const clang::DeclStmt* declarations, const clang::VarDecl* variable,
                            const Replacement& replacement) const;
  std::string textOf(clang::CharSourceRange range) const {
    return respelling_.text(range.getBegin(), range.getEnd()).str();
  }
  /// Just past a statement and its semicolon.
  clang::SourceLocation endOf(const clang::Stmt* statement) const;
  /// Where one starts and ends, with the `atomic` directive that it has.
  std::pair<clang::SourceLocation, clang::SourceLocation> extentOf(const clang::Stmt* statement) const;

  /// A line that holds a directive, after which the lines count from that of `where`.
  std::string directive(Location where, const std::string& words, Model model = Model::None) const;
  /// A new line, which counts as the one that holds `where`.
  std::string lineOf(Location where) const;
  unsigned lineNumberOf(Location where) const;
  /// The type of one of an access's records.
  std::string recordTypeOf(const Access& access) const;

 private:
  std::optional<clang::Token> tokenAfter(clang::SourceLocation token) const;

  const Body& body_;
  Respelling& respelling_;
  const clang::SourceManager& sources_ = body_.context.getSourceManager();
};

/// The variable for a run of the loop.
inline constexpr const char* kRun = "xmp__indirect";

/// The number that a loop's counter gives the lists. It ascends, and has few gaps.
std::string counterOf(const Body& body, const NestLoop& loop);

}  // namespace xmp::indirect
