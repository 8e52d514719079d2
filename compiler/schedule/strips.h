#pragma once

#include "kernel/build.h"
#include "schedule/accumulators.h"

namespace xmp::ir {

/// Makes whole loops run in SIMD lanes.
class Strips {
 public:
  Strips(Kernel& kernel, Accumulators& accumulators)
      : lanes(builtin(kernel, "W")), kernel_(kernel), accumulators_(accumulators) {}

  const Expr lanes;

  /// A loop's body for `lanes` iterations at once.
  Block vectorOf(const Stmt& loop);
  /// An independent loop of unit step, given its vectorOf(): `vectors` times `lanes` iterations at a time,
  /// then `lanes` at a time, and the rest under a mask. So each iteration rounds alike wherever a share ends.
  Block of(const Stmt& loop, const Block& vector, int vectors = 1);
  Block of(const Stmt& loop) { return of(loop, vectorOf(loop)); }

 private:
  Kernel& kernel_;
  Accumulators& accumulators_;
};

}  // namespace xmp::ir
