#pragma once

#include "frontend/parse.h"
#include "rewrite/models/device_loop.h"
#include "rewrite/models/plan.h"

namespace xmp::models {

/// Plans the directives of a function, outer ones first. walk.cpp has what the models share, and openmp.cpp
/// and openacc.cpp the rest. Throws UserError.
class Walk {
 public:
  Walk(Planner& planner, const ModelOptions& options) : planner_(planner), options_(options) {}

  void visit(const clang::Stmt* statement, const Surroundings& around);

 private:
  /// A statement, with those of its directives that are still to be planned.
  struct Rest {
    const clang::Stmt* statement;
    llvm::ArrayRef<const ModelDirective*> directives;
  };

  void visit(const Rest& rest, const Surroundings& around);
  void visitParts(const clang::Stmt* statement, Surroundings around);
  void visitAtomic(const ModelDirective& directive, const Rest& rest, const Surroundings& around);
  /// A construct that only tells where data is.
  void visitData(const ModelDirective& directive, const Rest& rest, Surroundings around);
  /// Adds a loop's directive, at the place of the model's. Throws NotAKernel.
  void addDeviceLoop(const ModelDirective& directive, const LoopSpelling& loop, const Surroundings& around);
  static Surroundings insideLoop(Surroundings around, const LoopSpelling* loop);

  void visitOpenMp(const ModelDirective& directive, const Rest& rest, const Surroundings& around);
  /// These two throw NotAKernel.
  void dissolveTarget(const ModelDirective& directive, const Rest& rest, Surroundings around);
  void planOpenMpLoop(const ModelDirective& directive, const Rest& rest, const Surroundings& around);
  void visitParallel(const ModelDirective& directive, const Rest& rest, Surroundings around);

  void visitCompute(const ModelDirective& directive, const Rest& rest, Surroundings around);
  void visitOpenAccLoop(const ModelDirective& directive, const Rest& rest, const Surroundings& around);
  /// One in `acc kernels` that has no directive.
  void visitBareLoop(const clang::ForStmt* loop, const Surroundings& around);

  Planner& planner_;
  const File& file_ = planner_.file;
  const ModelOptions& options_;
};

}  // namespace xmp::models
