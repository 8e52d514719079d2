#pragma once

#include <llvm/ADT/DenseMap.h>

#include "frontend/clang.h"
#include "frontend/token_stream.h"
#include "host/edits.h"

namespace xmp {

/// The user's text, edited in place so that it stays in its own language, macros and all.
/// An edit that a macro puts out of reach throws UserError.
class Source {
 public:
  Source(const clang::ASTContext& context, const TokenStream& stream);

  /// False for a statement that starts in the middle of a macro, where nothing can be put before it.
  bool startsText(const clang::Stmt* statement) const;
  /// The same for its end.
  bool endsText(const clang::Stmt* statement) const { return endOf(statement).isValid(); }
  bool followsOpenMp(const clang::Stmt* statement) const;
  /// Before a statement and the pragmas that belong to it.
  void before(const clang::Stmt* statement, const std::string& text);
  /// After a statement and its semicolon.
  void after(const clang::Stmt* statement, const std::string& text);
  void around(clang::SourceRange tokens, const std::string& opening, const std::string& closing);
  void replace(clang::SourceRange tokens, const std::string& text);
  /// Also inside a macro's argument.
  void replaceName(clang::SourceLocation name, const std::string& text);
  void replaceDirective(const Directive& directive, const std::string& text);
  /// With the edits made so far, in parentheses.
  std::string textOf(const clang::Expr* expr);

  /// `{"file", line}`, and the same for a comment.
  std::string site(Location where) const;
  std::string describe(Location where) const;

  /// The main file. If a header of the user's was edited, they are all written out in place.
  std::string render();

 private:
  struct Span {
    clang::FileID file;
    size_t begin = 0, end = 0;
  };
  /// Of its last token in the text. Invalid if that is in the middle of a macro.
  clang::SourceLocation endOf(const clang::Stmt* statement) const;
  Span spanOf(clang::CharSourceRange range) const;
  Edits& editsOf(clang::FileID file);
  std::string render(Span span);
  std::string renderFile(clang::FileID file);

  const clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  const TokenStream& stream_;
  llvm::DenseMap<clang::SourceLocation, size_t> tokenAt_;
  std::map<clang::FileID, Edits> edits_;
};

}  // namespace xmp
