#pragma once

#include "exec/workers.h"

namespace xmp {

/// Gathers what a loop writes when nobody can tell which memory will run an iteration. Every memory starts
/// with the same bytes, and the host takes over those that a device has changed.
class Merge {
 public:
  /// The footprint's written bytes must be home, and the request must outlive it.
  Merge(Workers& workers, const xmp_rt_launch& request, const Footprint& footprint);

  bool isEmpty() const { return written_.empty(); }
  /// Call them when the loop has stopped.
  void takeFrom(size_t device);
  void undo();

 private:
  struct Written {
    std::vector<Interval> runs;
    Interval hull;
    std::vector<char> before;
  };

  Workers& workers_;
  const xmp_rt_launch& request_;
  std::map<int, Written> written_;  ///< By array.
};

}  // namespace xmp
