#pragma once

#include <deque>
#include <set>

#include "host/inventory.h"
#include "host/source.h"

namespace xmp {

/// One of a marker's arguments as the user wrote it.
const clang::Expr* operandOf(const clang::Expr* argument);

/// A directive, and where it stands in the AST. One in a template has a Placed for each instantiation.
struct Placed {
  const Directive& directive;
  const clang::CallExpr* marker = nullptr;
  const clang::FunctionDecl* function = nullptr;  ///< Null at file scope, as are the next two.
  const clang::Stmt* statement = nullptr;         ///< The marker, with a construct's body.
  const clang::Stmt* block = nullptr;             ///< The innermost braces around it.
  const clang::Stmt* body = nullptr;
  const Placed* parent = nullptr;  ///< The construct around it.
  bool isConcurrent = false;       ///< In an OpenMP construct, whose other threads announce nothing.
  const clang::DeclContext* scope = nullptr;  ///< The function or the namespace.

  const clang::Expr* operator[](const Expression& expression) const {
    return operandOf(marker->getArg(expression.slot + 1));
  }
};

struct MemoryText {
  std::string address;
  std::string bytes;  ///< -1 if unknown.
};

/// The translation unit that is being rewritten.
class Unit : public Inventory {
 public:
  Unit(clang::ASTContext& ast, const TokenStream& stream, Respelling& respelling, Reporter& diagnostics);

  /// Runs an action that edits a function, or the file if that is null, and reports the UserError that it
  /// throws.
  void within(const clang::FunctionDecl* function, const std::function<void()>& action);
  /// The functions that share one's text: a template's instantiations, or just itself.
  const std::vector<const clang::FunctionDecl*>& instancesOf(const clang::FunctionDecl* function) const;
  /// Whether there are several, so that its host code may not depend on types or constants.
  bool isShared(const clang::FunctionDecl* function) const {
    return function != nullptr && instancesOf(function).size() > 1;
  }
  /// Whether other files may have their own copies of the code here, one of which the linker keeps.
  bool mayBeDuplicated(Location where) const;

  /// The directive that a statement stands for, or null.
  const Placed* placedAt(const clang::Stmt* statement) const { return byStatement_.lookup(statement); }
  const Directive& directiveOf(const clang::CallExpr* marker) const;
  /// Whether a directive assigns to the variables that it lists.
  bool writesOperands(const clang::CallExpr* marker) const;
  /// Whether some `reduction` directive lists a variable.
  bool isReducedApart(const clang::ValueDecl* variable) const;
  bool has(Directive::Kind kind) const { return kinds_.contains(kind); }
  /// Whether the host code after a directive, other than a loop, must announce its accesses.
  bool leavesDataAbroad(const Placed& placed) const;
  bool isBefore(Location first, Location second) const;
  bool isWithin(Location where, const clang::Stmt* statement) const;

  /// C for an expression of a directive, safe as an operand.
  std::string text(const Placed& placed, const Expression& expression);
  /// Both throw unless the expression is an integer.
  std::string integerText(const Placed& placed, const Expression& expression);
  std::optional<long> integerValue(const Placed& placed, const Expression& expression) const;
  /// A pointer to an array of these initialisers, which lives to the end of the full expression, or a null
  /// one.
  std::string list(const std::string& type, const std::vector<std::string>& elements) const;
  /// How the host code names a variable: with its qualifiers, if it is at file scope.
  std::string spelling(const clang::VarDecl* variable) const;
  /// C for the address of a variable that is visible at `where`, or of any at file scope.
  std::string addressOf(const clang::VarDecl* variable, const clang::FunctionDecl* function, Location where);
  /// As addressOf: an object that is not distributed, or what a pointer points to.
  MemoryText memoryOf(const clang::VarDecl* variable, const clang::FunctionDecl* function, Location where);
  /// Whether its spelling, written at `where`, is sure to mean it.
  bool isNameable(const clang::VarDecl* variable, const clang::FunctionDecl* function, Location where) const;
  /// A name of ours that nothing else in the file has.
  std::string freshName(const std::string& stem);
  /// The same, but one for all that ask with this stem for this place.
  std::string nameAt(const std::string& stem, Location where);
  /// Declares a directive's xmp_rt_site in the prologue, and returns C for its address.
  std::string siteOf(const Placed& placed);
  /// The same for the xmp_rt_label of a variable or a field.
  std::string labelOf(const clang::NamedDecl* declaration);
  /// Adds a line to the prologue, unless it is there.
  void declare(const std::string& line);
  /// The code for a directive at file scope, which runs some statements before main.
  std::string atStart(const Placed& placed, const std::string& statements);
  /// The whole host source.
  std::string render();

  clang::ASTContext& context;
  const bool isCxx;
  bool isChecked = false;  ///< By `--check`.
  Reporter& reporter;
  Source source;
  std::deque<Placed> directives;  ///< In source order, function by function.
  /// The operands whose text has edits, so that the directive's tokens do not serve.
  std::set<const clang::Expr*> editedOperands;

  std::set<long> tags;  ///< Those that instances.h has given to types.
  /// The closures whose captures a kernel finds by their offsets.
  std::set<const clang::CXXRecordDecl*> laidOut;

  std::string epilogue;  ///< Definitions after the user's text.
  /// Statements that run before all constructors, and after the file's own.
  std::string earlyStartUp, startUp;
  const Placed* firstLate = nullptr;  ///< As firstLateDeclaration() says.
  /// For the top of a function's body.
  std::map<const clang::FunctionDecl*, std::string> entries;

 private:
  void find(const clang::Stmt* statement, const clang::DeclContext* scope, const clang::Stmt* block,
            const Placed* parent);

  const TokenStream& stream_;
  llvm::DenseMap<const clang::Stmt*, const Placed*> byStatement_;
  std::map<Location, std::vector<const clang::FunctionDecl*>> instances_;
  std::set<Directive::Kind> kinds_;
  std::map<const clang::VarDecl*, std::string> accessors_;
  std::string prologue_;
  std::set<std::string> declared_, names_;
  std::map<std::string, int> copies_;
  std::map<std::pair<std::string, Location>, std::string> placedNames_;
  mutable std::map<const clang::FunctionDecl*, std::set<llvm::StringRef>> localNames_;
  bool isConcurrent_ = false;  ///< During find().
};

bool isMarker(const clang::Stmt* statement);
/// Whether text can be put inside a function's braces.
bool isEditable(const clang::FunctionDecl* function);

}  // namespace xmp
