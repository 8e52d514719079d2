#pragma once

#include <llvm/ADT/MapVector.h>
#include <deque>
#include "sema/mapping.h"
#include "sema/nest.h"

namespace xmp {

/// Follows an iteration, into the functions that it calls, to find the memory that it writes before it reads
/// it. This serves loops that run as host code. A kernel's are found by passes/privatise.cpp.
class Temporaries {
 public:
  /// An assignment, or a call that fills memory.
  struct Write {
    const clang::Expr* whole = nullptr;
    const clang::Expr* target = nullptr;  ///< An lvalue, or with `bytes` a pointer.
    const clang::Expr* bytes = nullptr;
    const clang::Expr* base = nullptr;  ///< The pointer or container through which it writes, if any.
    bool isPlain = true;                ///< It does not read the target.
    bool isEditable = false;            ///< Unless a macro is in the way.
  };
  struct Writes {
    std::vector<Write> all;
    std::set<const clang::VarDecl*> subscripts;  ///< The variables in them, but for inner loops' counters.
    bool hasCalls = false;                       ///< In its subscripts.
    bool isExposed = false;                      ///< It may be read first.
  };
  /// What a pointer, a vector or a span leads to.
  struct Pointee : Writes {
    const clang::Expr* holder = nullptr;  ///< A variable, or a chain of members from one or from `this`.
  };

  Temporaries(const Program& program, const Mapping& mapping, const Placed& placed,
              const std::vector<NestLoop>& nest);

  /// Whether iterations write the same elements, before they read them.
  bool isTemporary(const Writes& writes) const;
  bool isTemporary(const clang::VarDecl* variable) const { return isTemporary(variables.lookup(variable)); }
  /// Whether it is declared outside the loop, and keeps its value.
  bool isInvariant(const clang::VarDecl* variable) const;

  /// Both have entries without writes too.
  llvm::MapVector<const clang::VarDecl*, Writes> variables;
  std::deque<Pointee> pointees;

 private:
  void enter(const clang::Stmt* code, bool mayEdit);
  void visit(const clang::Stmt* code);
  void visitBranches(const clang::IfStmt* choice);
  void visitCall(const clang::CallExpr* call, const clang::FunctionDecl* callee);
  void visitWrite(Write write);
  /// Makes a pointer or a reference that `scope` does not change stand for a value, if that names memory.
  bool bind(const clang::VarDecl* alias, const clang::Expr* value, const clang::Stmt* scope);
  const clang::Expr* resolved(const clang::Expr* expr) const;
  /// Null if the expression is no holder that the loop could name.
  Pointee* pointeeOf(const clang::Expr* holder);

  const Program& program_;
  const Mapping& mapping_;
  const Placed& placed_;
  using Aliases = std::map<const clang::VarDecl*, const clang::Expr*>;
  Aliases aliases_;  ///< Null stands for `this`.
  std::set<std::pair<const clang::Stmt*, Aliases>> entered_;
  const clang::Stmt* code_ = nullptr;    ///< The innermost of those.
  llvm::DenseSet<const void*> written_;  ///< Variables and Pointees.
  llvm::DenseSet<const clang::VarDecl*> counters_;
  bool mayEdit_ = false;
};

}  // namespace xmp
