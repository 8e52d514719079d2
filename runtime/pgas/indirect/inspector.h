#pragma once

#include "pgas/indirect/plan.h"
#include "pgas/indirect/readings.h"

namespace xmp::indirect {

/// What a loop's inspector writes to while it runs. Its notes reach the plan in batches.
class Inspector {
 public:
  Inspector(const Description& loop, Plan& plan, int readingCount, const Protection& protection);
  Inspector(Inspector&&) = delete;

  /// As xmp_rt_indirect_subscripts and xmp_rt_indirect_take_notes.
  Index* subscriptsOf(int use) { return rooms_[use].subscripts.data(); }
  Index* takeNotes(int use, Index count, const Index* runs);
  void endPass(Index iterations);

  Readings readings;

 private:
  struct Room {
    std::vector<Index> subscripts, runs;
  };

  const Description& loop_;
  Plan& plan_;
  std::vector<Room> rooms_;  ///< By use.
};

}  // namespace xmp::indirect
