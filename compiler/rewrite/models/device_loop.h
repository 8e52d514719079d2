#pragma once

#include "rewrite/models/loop_form.h"
#include "rewrite/models/sharing.h"

namespace xmp::models {

/// One loop of a model's, and the directives that say the same.
class LoopSpelling {
 public:
  /// `directive` is null for a loop of `acc kernels` that has none. Throws NotAKernel if not even OpenMP's
  /// threads could run it by clauses of ours.
  LoopSpelling(const File& file, const ModelDirective* directive, const clang::Stmt* loop,
               const Surroundings& around, Directive::HostForm form);

  /// What follows `xmp`. Throws NotAKernel.
  std::string deviceLoop() const;
  /// What follows `omp`, for a loop whose own directive is of no use to the host compiler. Empty if OpenMP
  /// cannot say it.
  std::string parallelFor() const;

  const Nest nest;
  const Sharing sharing;

 private:
  /// Unless empty, what must hold for the iterations to run in parallel.
  std::string condition() const;

  const File& file_;
  const ModelDirective* directive_;
  const clang::Stmt* loop_;
  const Surroundings& around_;
  Directive::HostForm form_;
};

}  // namespace xmp::models
