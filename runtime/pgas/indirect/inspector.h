#pragma once

#include "pgas/indirect/plan.h"
#include "pgas/indirect/readings.h"

namespace xmp::indirect {

/// What a loop's inspector writes to while it runs. Its notes reach the plan in batches.
class Inspector {
 public:
  Inspector(const Description& loop, Plan& plan, int readingCount, const Protection& protection);
  Inspector(Inspector&&) = delete;

  xmp_rt_inspector record() { return {readings.recent(), notes_.data(), &progress_}; }
  /// Empties the room of one use.
  void takeNotes(xmp_rt_notes& notes);
  void endPass();

  Readings readings;

 private:
  const Description& loop_;
  Plan& plan_;
  std::vector<std::vector<Index>> rooms_;
  std::vector<xmp_rt_notes> notes_;
  xmp_rt_progress progress_{};
};

}  // namespace xmp::indirect
