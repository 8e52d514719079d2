#pragma once

#include <list>

#include "exec/slices/running.h"
#include "exec/slices/snapshot.h"

namespace xmp {

/// Tests whether two iterations of an affine kernel would store to one element, and keeps each verdict until
/// something that it depends on changes.
class ScatterTests {
 public:
  explicit ScatterTests(Workers& workers) : workers_(workers) {}

  /// The number of an array in which they may, or -1. The caller holds the gate, and has acquired the values.
  int repeatedArray(const xmp_rt_slice& slice, const xmp_rt_launch& request);

 private:
  struct Verdict {
    std::string arguments;  ///< The bytes of those that the slice uses.
    std::vector<Snapshot> inputs;
    int array = -1;
  };

  Workers& workers_;
  std::map<const xmp_rt_slice*, std::list<Verdict>> verdicts_;  ///< The latest first.
};

}  // namespace xmp
