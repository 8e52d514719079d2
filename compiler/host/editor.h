#pragma once

#include "frontend/parse.h"
#include "host/printer.h"
#include "sema/program.h"

namespace xmp::host {

/// Puts host IR among the user's text, and makes the host source. As with a Source, an edit may throw
/// UserError.
class Editor {
 public:
  Editor(const Program& program, const Parsed& parsed);

  /// Runs an action that edits a function, or the file if that is null, and reports the UserError that it
  /// throws.
  void within(const clang::FunctionDecl* function, const std::function<void()>& action);

  /// `code` takes the place of a name or a call, which may be in a macro's argument.
  void replaceName(const clang::Expr* name, const Code& code) {
    source.replaceName(name->getSourceRange(), printer.operand(code));
  }
  /// The same for a whole expression, which may not.
  void replace(clang::SourceRange tokens, const Code& code) { source.replace(tokens, printer.text(code)); }
  /// The Hole of `code` is the expression, with the edits made so far.
  void surround(const clang::Stmt* expr, const Code& code);
  /// The Hole of `code` is the statement.
  void wrap(const clang::Stmt* statement, const Code& code);
  void after(const clang::Stmt* statement, const Code& code) { wrap(statement, sequence({hole(), code})); }
  /// Its Hole, if it has one, is the directive's body.
  void replaceDirective(const Placed& placed, const Code& code);

  void atEntry(const clang::FunctionDecl* function, const Code& statement) {
    entries_[function] += printer.text(sequence({statement}));
  }
  /// Runs a statement before all constructors, or else after the file's own.
  void atStart(const Code& statement, bool isEarly = false) {
    (isEarly ? early_ : late_).push_back(statement);
  }
  /// What stands for a directive at file scope, whose statements run before main.
  Code startingWith(const Placed& placed, const Code& statements, bool isEarly);

  /// The whole host source.
  std::string render();

  Source source;
  Printer printer;

 private:
  /// What comes before the Hole, and after it.
  static std::pair<std::string, std::string> split(const std::string& text);
  Code callAtStart(const Code& function, bool isEarly, const Code& name) const;

  const Program& program_;
  Reporter& reporter_;
  const std::set<std::string>& initialMacros_;
  Codes early_, late_;
  std::map<const clang::FunctionDecl*, std::string> entries_;
};

}  // namespace xmp::host
