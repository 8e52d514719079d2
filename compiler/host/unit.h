#pragma once

#include <deque>
#include <set>

#include "host/source.h"

namespace xmp {

/// A directive, and where it stands in the AST.
struct Placed {
  const Directive& directive;
  const clang::CallExpr* marker = nullptr;
  const clang::FunctionDecl* function = nullptr;  ///< Null at file scope, as are the next two.
  const clang::Stmt* statement = nullptr;         ///< The marker, with a construct's body.
  const clang::Stmt* block = nullptr;             ///< The innermost braces around it.
  const clang::Stmt* body = nullptr;
  const Placed* parent = nullptr;  ///< The construct around it.
  bool isConcurrent = false;       ///< In an OpenMP construct, whose other threads announce nothing.

  /// As the user wrote it, without the conversions of a call's argument.
  const clang::Expr* operator[](const Expression& expression) const {
    return marker->getArg(expression.slot + 1)->IgnoreParenImpCasts();
  }
};

struct MemoryText {
  std::string address;
  std::string bytes;  ///< -1 if unknown.
};

/// The translation unit that is being rewritten.
class Unit {
 public:
  Unit(clang::ASTContext& ast, const TokenStream& stream, Reporter& diagnostics);

  /// The directive that a statement stands for, or null.
  const Placed* placedAt(const clang::Stmt* statement) const { return byStatement_.lookup(statement); }
  /// Whether a directive assigns to the variables that it lists.
  bool writesOperands(const clang::CallExpr* marker) const;
  /// Whether the host code after a directive, other than a loop, must announce its accesses.
  bool leavesDataAbroad(const Placed& placed) const;
  bool isBefore(Location first, Location second) const;
  bool isWithin(Location where, const clang::Stmt* statement) const;

  /// Both throw unless the expression is an integer.
  std::string integerText(const Placed& placed, const Expression& expression) const;
  std::optional<long> integerValue(const Placed& placed, const Expression& expression) const;
  /// C for the address of a variable that is visible at `where`, or of any at file scope.
  std::string addressOf(const clang::VarDecl* variable, const clang::FunctionDecl* function, Location where);
  /// As addressOf: an object that is not distributed, or what a pointer points to.
  MemoryText memoryOf(const clang::VarDecl* variable, const clang::FunctionDecl* function, Location where);
  /// Whether its name, written at `where`, is sure to mean it.
  bool isNameable(const clang::VarDecl* variable, const clang::FunctionDecl* function, Location where) const;
  /// A name of ours that nothing else in the file has.
  std::string freshName(const std::string& stem);
  /// Declares a directive's xmp_rt_site in the prologue, and returns C for its address.
  std::string siteOf(const Placed& placed);
  /// The same for the xmp_rt_label of a variable or a field.
  std::string labelOf(const clang::NamedDecl* declaration);
  /// The whole host source.
  std::string render();

  clang::ASTContext& context;
  Reporter& reporter;
  Source source;
  std::deque<Placed> directives;                      ///< In source order.
  std::vector<const clang::FunctionDecl*> functions;  ///< The user's definitions.

  std::string prologue;  ///< Declarations before the user's text.
  std::string epilogue;  ///< Definitions after it.
  std::string startUp;   ///< Statements that run before main.
  /// For the top of a function's body.
  std::map<const clang::FunctionDecl*, std::string> entries;

 private:
  void find(const clang::Stmt* statement, const clang::FunctionDecl* function, const clang::Stmt* block,
            const Placed* parent);

  const TokenStream& stream_;
  llvm::DenseMap<const clang::Stmt*, const Placed*> byStatement_;
  std::map<const clang::VarDecl*, std::string> accessors_;
  std::map<const Placed*, std::string> sites_;
  std::map<const clang::NamedDecl*, std::string> labels_;
  std::set<std::string> names_;
  bool isConcurrent_ = false;  ///< During find().
};

bool isMarker(const clang::Stmt* statement);

}  // namespace xmp
