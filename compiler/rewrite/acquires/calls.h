#pragma once

#include "rewrite/acquires/effects.h"

namespace xmp {

/// Turns the effects of one function's host code into calls of the runtime, and into remarks.
class AcquireCalls {
 public:
  /// `inKernels` are the arrays and pointers that the file's kernels use. The function's own arrays can be on
  /// a device only if it `launches`.
  AcquireCalls(const FileFacts& file, const llvm::SetVector<const clang::VarDecl*>& inKernels,
               const clang::FunctionDecl* function, bool launches)
      : file_(file),
        program_(file.program),
        inKernels_(inKernels),
        function_(function),
        launches_(launches) {}

  /// An expression to evaluate at `where`, or nothing.
  std::string textOf(const Effects& effects, Location where, bool withRemarks);
  /// Whether a device loop can reach an array or a struct.
  bool isReachable(const clang::VarDecl* variable) const;

 private:
  enum class Sight { Irrelevant, Named, Hidden };
  Sight sightOf(const clang::VarDecl* variable) const;
  /// The arrays and pointers that this function gives to device loops.
  llvm::SetVector<const clang::VarDecl*> offloaded() const;
  std::string callFor(const Effects::Use& use);
  void remark(const Effects::Use& use);
  void remark(const Effects::Unknown& unknown);

  const FileFacts& file_;
  const Program& program_;
  const llvm::SetVector<const clang::VarDecl*>& inKernels_;
  const clang::FunctionDecl* function_;
  bool launches_;
  Location where_ = 0;
  std::set<std::string> remarked_;  ///< For the current statement.
};

}  // namespace xmp
