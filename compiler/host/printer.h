#pragma once

#include <map>
#include <set>
#include "host/code.h"
#include "host/source.h"

namespace xmp::host {

/// Writes the host IR as C or C++. It gives our names their spellings, and gathers what they need at file
/// scope.
class Printer {
 public:
  /// Where the Hole is, in a text that has one.
  static constexpr char kHole = '\1';

  Printer(Source& source, bool isCxx) : source_(source), isCxx_(isCxx) {}

  /// A whole expression, a statement, or one that is safe as an operand. Only statements may take several
  /// lines.
  std::string text(const Code& code) {
    return print(code, kAnything, code && code->kind >= Node::Kind::Effect ? "\n  " : "");
  }
  std::string operand(const Code& code) { return print(code, kPostfix, ""); }

  /// A name that nothing else in the file has.
  std::string freshName(const std::string& stem);
  /// Each adds a statement, unless it is there already.
  void addToPrologue(const Code& statement) { addTo(prologue, statement); }
  void addToEpilogue(const Code& statement) { addTo(epilogue, statement); }

  std::string prologue, epilogue;  ///< What stands before the user's text, and after it.
  /// The directives' operands whose text has edits, so that their tokens do not serve.
  std::set<const clang::Expr*> editedOperands;

 private:
  enum Precedence { kAnything = -1, kAssignment, kSelect, kPrefix = 12, kPostfix };

  /// `newLine` starts a line, or is empty if all must stay on one.
  std::string print(const Code& code, int precedence, const std::string& newLine);
  /// The text, and how tightly it binds.
  std::pair<std::string, int> expression(const Node& node, const std::string& newLine);
  std::string statement(const Node& node, const std::string& newLine);
  std::string listed(llvm::ArrayRef<Code> parts, const std::string& newLine);
  void addTo(std::string& part, const Code& statement);

  Source& source_;
  bool isCxx_;
  std::set<std::string> added_, taken_;
  std::map<std::string, int> copies_;
  std::map<std::pair<std::string, Location>, std::string> names_;
};

}  // namespace xmp::host
