#pragma once

#include <deque>
#include <map>
#include <set>
#include "directive/directive.h"
#include "frontend/builtins.h"
#include "frontend/reporter.h"
#include "sema/inventory.h"

namespace xmp {

struct TokenStream;

/// One of a marker's arguments as the user wrote it.
const clang::Expr* operandOf(const clang::Expr* argument);
bool isMarker(const clang::Stmt* statement);
/// Whether text can be put inside a function's braces.
bool isEditable(const clang::FunctionDecl* function);

/// An expression of a directive, checked.
struct Operand {
  const clang::Expr* expr = nullptr;
  std::string text;  ///< Safe as an operand.
  Location where = 0;
  std::string qualifier{};         ///< All but its last token.
  std::optional<long> constant{};  ///< Only of an integer that is the same in all instantiations.
};

/// A place in a function, from which host code names variables.
struct Point {
  const clang::FunctionDecl* function = nullptr;
  Location where = 0;
  bool isShared = false;  ///< As Program::isShared says of the function.

  /// Whether a variable's spelling is sure to mean it here.
  bool canName(const clang::VarDecl* variable) const;
};

/// A directive, and where it stands in the AST. One in a template has a Placed for each instantiation.
struct Placed {
  const Directive& directive;
  clang::ASTContext& context;
  const clang::CallExpr* marker = nullptr;
  const clang::FunctionDecl* function = nullptr;  ///< Null at file scope, as are the next two.
  const clang::Stmt* statement = nullptr;         ///< The marker, with a construct's body.
  const clang::Stmt* block = nullptr;             ///< The innermost braces around it.
  const clang::Stmt* body = nullptr;
  const Placed* parent = nullptr;             ///< The construct around it.
  const clang::DeclContext* scope = nullptr;  ///< The function or the namespace.
  bool isConcurrent = false;  ///< In an OpenMP construct, whose other threads cannot acquire data.
  bool isShared = false;      ///< As Program::isShared says of the function.

  const clang::Expr* operator[](const Expression& expression) const {
    return operandOf(marker->getArg(expression.slot + 1));
  }
  Point point() const { return {function, directive.where, isShared}; }
  Operand operand(const Expression& expression) const {
    return {(*this)[expression], expression.text(), expression.where(),
            spelled(std::span(expression.tokens).first(expression.tokens.size() - 1))};
  }
  /// These throw unless the expression is an integer.
  Operand integer(const Expression& expression) const;
  std::optional<Operand> integer(const std::optional<Expression>& expression) const;
  std::optional<long> integerValue(const Expression& expression) const {
    return integer(expression).constant;
  }
};

/// The directives of a parsed translation unit, and what it declares. It never changes.
class Program : public Inventory {
 public:
  Program(clang::ASTContext& ast, const TokenStream& stream);

  /// The functions that share one's text: a template's instantiations, or just itself.
  const std::vector<const clang::FunctionDecl*>& instancesOf(const clang::FunctionDecl* function) const {
    return instances_.at(at(function->getBody()));
  }
  /// Whether there are several, so that its host code may not depend on types or constants.
  bool isShared(const clang::FunctionDecl* function) const {
    return function != nullptr && instancesOf(function).size() > 1;
  }
  Point pointIn(const clang::FunctionDecl* function, Location where) const {
    return {function, where, isShared(function)};
  }
  /// Whether other files may have their own copies of the code here, one of which the linker keeps.
  bool mayBeDuplicated(Location where) const;
  bool followsOpenMp(const clang::Stmt* statement) const {
    return afterOpenMp_.contains(statement->getBeginLoc());
  }

  /// The directive that a statement stands for, or null.
  const Placed* placedAt(const clang::Stmt* statement) const { return byStatement_.lookup(statement); }
  const Directive& directiveOf(const clang::CallExpr* marker) const;
  bool has(Directive::Kind kind) const { return kinds_.contains(kind); }
  /// Whether a directive assigns to the variables that it lists.
  bool writesOperands(const clang::CallExpr* marker) const;
  /// Whether some `reduction` directive lists a variable.
  bool isReducedApart(const clang::ValueDecl* variable) const;
  /// Whether the host code after a directive, other than a loop, must acquire what it uses.
  bool leavesDataOnDevices(const Placed& placed) const;

  clang::ASTContext& context;
  const bool isCxx;
  std::deque<Placed> directives;  ///< In source order, function by function.

 private:
  void find(const clang::Stmt* statement, const clang::DeclContext* scope, const clang::Stmt* block,
            const Placed* parent, bool isConcurrent);

  const std::vector<Directive>& parsed_;
  llvm::DenseMap<const clang::Stmt*, const Placed*> byStatement_;
  llvm::DenseSet<clang::SourceLocation> afterOpenMp_;
  std::map<Location, std::vector<const clang::FunctionDecl*>> instances_;
  std::set<Directive::Kind> kinds_;
};

}  // namespace xmp
