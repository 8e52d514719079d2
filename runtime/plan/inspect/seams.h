#pragma once

#include "plan/inspect/evaluator.h"

namespace xmp {

/// Tells which iterations of a share update only bytes that no other share does, and so need no atomic
/// instructions. On a mesh with well-ordered numbers, that is nearly all of them.
class Seams {
 public:
  /// Knows of no such iterations.
  Seams() = default;
  /// `evaluator` works out the `updates`. The iterations are judged in so many stretches.
  Seams(Evaluator& evaluator, std::span<const xmp_rt_access> updates, Index iterations, Index stretches);

  /// They ascend. Any thread may ask.
  std::vector<Interval> interiorOf(Interval share) const;

 private:
  struct Updated {
    Interval bytes;
    Index stretch = 0;
  };

  Index iterations_ = 0, length_ = 0;  ///< The second is a stretch's.
  std::vector<Updated> updated_;       ///< By their starts.
};

}  // namespace xmp
