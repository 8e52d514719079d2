#pragma once

#include <llvm/ADT/MapVector.h>
#include "sema/mapping.h"

namespace xmp {

/// Follows an iteration, into the functions that it calls, to find the variables that it writes before it
/// reads them. This serves loops that run as host code. A kernel's are found by passes/privatise.cpp.
class Temporaries {
 public:
  struct Writes {
    std::vector<const clang::BinaryOperator*> editable;
    int count = 0;
    bool isScattered = false;  ///< Which elements they write may depend on the iteration.
  };

  Temporaries(const Program& program, const Mapping& mapping, const clang::Stmt* body)
      : program_(program), mapping_(mapping) {
    enter(body, true);
  }

  bool isTemporary(const clang::VarDecl* variable) const {
    return !exposed_.contains(variable) && !writes.lookup(variable).isScattered;
  }

  llvm::MapVector<const clang::VarDecl*, Writes> writes;

 private:
  void enter(const clang::Stmt* code, bool mayEdit);
  void visit(const clang::Stmt* code);
  void visitAssignment(const clang::Stmt* code);

  const Program& program_;
  const Mapping& mapping_;
  std::set<const clang::Stmt*> entered_;
  llvm::DenseSet<const clang::VarDecl*> written_, exposed_, counters_;
  bool mayEdit_ = false;
};

}  // namespace xmp
