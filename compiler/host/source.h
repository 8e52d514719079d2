#pragma once

#include <llvm/ADT/DenseMap.h>

#include "frontend/clang.h"
#include "frontend/folds.h"
#include "frontend/token_stream.h"
#include "support/edits.h"

namespace xmp {

/// The user's text, edited in place so that it stays in its own language, macros and all.
/// An edit that a macro puts out of reach throws UserError, after asking for that macro to be written out.
class Source {
 public:
  Source(const clang::ASTContext& context, const TokenStream& stream, Respelling& respelling);

  /// While several instantiations share the text that is being edited: the one whose edits these are. The
  /// same edit from two of them is made once.
  const clang::FunctionDecl* instance = nullptr;

  [[noreturn]] void refuseInMacro(clang::SourceLocation token, const std::string& what);
  /// Throws if the token is in a macro's argument that could be written out, since the macro may use it in
  /// several ways.
  void requirePlain(clang::SourceLocation token);

  /// The same without the refusal. True if the token is in no macro.
  bool askForPlain(clang::SourceLocation token);

  /// Puts text after a token where Clang will read it too, when the translation starts again.
  void respellAfter(clang::SourceLocation token, const std::string& text);

  /// The place just past a statement and its semicolon. Invalid, after asking for the macro to be written
  /// out, if that is in the middle of one.
  clang::SourceLocation placeAfter(const clang::Stmt* statement);
  /// A statement's tokens, or those of an expression that is not an operand of a fold.
  clang::SourceRange rangeOf(const clang::Stmt* statement) const;
  /// False for a statement that starts in the middle of a macro, where nothing can be put before it.
  bool startsText(const clang::Stmt* statement) const;
  /// The same for its end.
  bool endsText(const clang::Stmt* statement) const { return endOf(statement).isValid(); }

  /// Before a statement and the pragmas that belong to it.
  void before(const clang::Stmt* statement, const std::string& text);
  /// After a statement and its semicolon.
  void after(const clang::Stmt* statement, const std::string& text);
  /// Around the edits made so far.
  void around(clang::SourceRange tokens, const std::string& opening, const std::string& closing);
  void replace(clang::SourceRange tokens, const std::string& text);
  /// Also inside a macro's argument.
  void replaceName(clang::SourceRange name, const std::string& text);
  void replaceDirective(const Directive& directive, const std::string& text);
  /// Removes the directives that are in no code: in a template that is not instantiated, say.
  void eraseOtherDirectives();
  /// With the edits made so far, in parentheses.
  std::string textOf(const clang::Expr* expr) { return textIn(edits_, expr); }
  /// The same, but after settle(), with only the edits before that.
  std::string settledTextOf(const clang::Expr* expr) { return textIn(settled_ ? *settled_ : edits_, expr); }
  void settle() { settled_ = edits_; }
  std::string originalText(clang::SourceRange tokens);

  /// Whether a name appears anywhere in the user's text or its headers.
  bool hasIdentifier(llvm::StringRef name) const {
    return context_.Idents.find(name) != context_.Idents.end();
  }

  /// For text that will follow the user's, whose macros must not change it. Edits are noted by themselves.
  void noteGenerated(const std::string& text) { respelling_.noteGenerated(text); }
  /// The main file. If a header of the user's was edited, they are all written out in place.
  std::string render();

 private:
  struct Span {
    clang::FileID file;
    size_t begin = 0, end = 0;
  };
  /// Of its last token in the text. Invalid if that is in the middle of a macro.
  clang::SourceLocation endOf(const clang::Stmt* statement) const;
  Span spanOf(clang::CharSourceRange range);
  /// False if another instantiation has made this edit.
  bool isNew(Span span, char kind, const std::string& text);
  void open(Span span, const std::string& text);
  void close(Span span, size_t started, const std::string& text);
  void replace(Span span, const std::string& text);
  Edits& editsOf(clang::FileID file);
  std::string render(const Edits& edits, Span span) const;
  std::string textIn(std::map<clang::FileID, Edits>& edits, const clang::Expr* expr);
  std::string renderFile(clang::FileID file);

  const clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  const TokenStream& stream_;
  Respelling& respelling_;
  Folds folds_;
  using Place = std::pair<clang::FileID, size_t>;
  std::map<std::tuple<Place, char, std::string>, std::map<const clang::FunctionDecl*, int>>
      counts_;  ///< Null: how many were made.
  std::map<Place, std::pair<const clang::FunctionDecl*, std::string>> replacements_;
  std::set<Location> replacedDirectives_;
  llvm::DenseMap<clang::SourceLocation, size_t> tokenAt_;
  std::map<clang::FileID, Edits> edits_;
  std::optional<std::map<clang::FileID, Edits>> settled_;
};

}  // namespace xmp
