#pragma once

#include <span>

#include "base/interval.h"

namespace xmp {

/// Some uses of records, in the order of the loop, and their slots. A use with a negative slot does not
/// count.
struct NotedUses {
  /// Uses whose last counter rises by one each time. If that is the only one, so does their iteration.
  struct Run {
    Index iteration = 0;  ///< Of the first, counted from 0.
    const Index* outerCounters = nullptr;
    Index lastCounter = 0;
    std::span<const int> slots;
  };

  template <class Visit>
  void forEachRun(Visit visit) const {
    const Index width = 2 + depth;
    for (const Index *run = runs.data(), *end = run + runs.size(); run != end; run += width) {
      const Index next = run + width != end ? run[width] : std::ssize(slots);
      visit(Run{run[1], run + 2, run[width - 1] + run[0], slots.subspan(run[0], next - run[0])});
    }
  }
  /// Calls `visit` with the iteration and the slot of each that counts.
  template <class Visit>
  void forEachUse(Visit visit) const {
    forEachRun([&](Run run) {
      for (const Index slot : run.slots) {
        if (slot >= 0) visit(run.iteration, slot);
        run.iteration += depth == 1 ? 1 : 0;
      }
    });
  }
  Index lastIteration() const {
    const std::span last = runs.last(2 + depth);
    return last[1] + (depth == 1 ? std::ssize(slots) - 1 - last[0] : 0);
  }

  std::span<const Index> runs;  ///< As for xmp_rt_indirect_take_notes.
  int depth = 0;                ///< How many counters they have.
  std::span<const int> slots;
};

}  // namespace xmp
