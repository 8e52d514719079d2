#pragma once

#include "ir/build.h"
#include "schedule/cpu/accumulators.h"

namespace xmp::ir {

/// How a loop in lanes takes its iterations.
struct StripShape {
  int vectors = 1;             ///< Side by side.
  const Stmt* rows = nullptr;  ///< The loop around it, if `height` of its iterations are to run together.
  int height = 1;
  Expr alignedWith{};  ///< A Ref that whole vectors should find at a multiple of their size.
  bool prefetches = false;
  bool shuffles = false;  ///< As withMiddlesShuffled() does.
  bool mayRepeat =
      false;  ///< An iteration may run twice, so whole vectors that overlap the others do the edges.
  /// An iteration rounds alike without lanes, so the edges of narrow vectors may run as written.
  bool hasPlainEdges = false;
};

/// Makes whole loops run in SIMD lanes.
class Strips {
 public:
  Strips(Kernel& kernel, Accumulators& accumulators)
      : lanes(builtin(kernel, Builtin::Lanes)), kernel_(kernel), accumulators_(accumulators) {}

  const Expr lanes;

  /// A loop's body for `lanes` iterations at once.
  Block vectorOf(const Stmt& loop);
  /// An independent loop of unit step, given its vectorOf(); or the rows around it, if the shape has them.
  /// An iteration at the edges rounds as in a whole vector, so it does not matter where a share ends.
  Block of(const Stmt& loop, const Block& vector, const StripShape& shape = {});
  Block of(const Stmt& loop) { return of(loop, vectorOf(loop)); }
  /// The iterations of a loop that lie before and after those of `interior`.
  Stmt around(const Stmt& loop, const Stmt& interior, bool hasPlainEdges);

 private:
  /// Has one copy of the code for what comes before `begin` and for what comes from `end` on.
  Stmt onBothSides(const Stmt& loop, const Expr& begin, const Expr& end,
                   const std::function<Block(const Expr&, const Expr&)>& stretch);
  Stmt overlapping(const Stmt& loop, const Block& vector, const Expr& from, const Expr& to);
  Stmt plain(const Stmt& loop, const Expr& from, const Expr& to, const Expr& most);
  Stmt masked(const Stmt& loop, const Expr& from, const Expr& to);

  Kernel& kernel_;
  Accumulators& accumulators_;
};

}  // namespace xmp::ir
