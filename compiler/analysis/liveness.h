#pragma once

#include "sema/program.h"

namespace clang {
class CFG;
class CFGBlock;
}  // namespace clang

namespace xmp {

/// Finds the reads that could see what a loop left in a variable.
class Liveness {
 public:
  explicit Liveness(const Program& program);
  ~Liveness();
  Liveness(const Liveness&) = delete;
  Liveness& operator=(const Liveness&) = delete;

  /// The mentions of `variable` in `statement` are of a private copy.
  void ignore(const clang::Stmt* statement, const clang::VarDecl* variable);
  /// Null if there is none. For a file-scope variable, any other function may run next.
  const clang::Expr* readAfter(const clang::FunctionDecl* function, const clang::ForStmt* loop,
                               const clang::VarDecl* variable);

  /// The same for a later call of the loop's own function.
  const clang::Expr* readOnEntry(const clang::FunctionDecl* function, const clang::VarDecl* variable) {
    return search(function, nullptr, variable);
  }

 private:
  const clang::Expr* search(const clang::FunctionDecl* function, const clang::ForStmt* loop,
                            const clang::VarDecl* variable);

  const Program& program_;
  std::map<const clang::FunctionDecl*, std::unique_ptr<clang::CFG>> graphs_;
  llvm::DenseMap<const clang::Stmt*, const clang::CFGBlock*> exits_;  ///< By loop.
  std::map<const clang::VarDecl*, std::vector<std::pair<const clang::FunctionDecl*, const clang::Expr*>>>
      readersOnEntry_;
  std::set<const clang::Stmt*> notReads_;
};

}  // namespace xmp
