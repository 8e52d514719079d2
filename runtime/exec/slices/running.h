#pragma once

#include <functional>

#include "exec/kept_launch.h"
#include "memory/coherence.h"
#include "slice.h"

namespace xmp {

/// Calls functions for what a slice tells.
struct Observer : xmp_rt_observer {
  Observer();

  std::function<void(int depth, Index key, int sign, int cyclicAxis)> onEnter = [](int, Index, int, int) {};
  /// Returns whether the slice is to end.
  std::function<bool(int array, Index offset, int bytes, bool isStore)> onUse = [](auto...) { return false; };
};

/// Runs all of a launch's iterations of a slice, whose memory must be home. `result` is its reduction's.
void runSlice(const xmp_rt_slice& slice, const xmp_rt_launch& request, Observer& observer,
              void* result = nullptr);
/// The same for some of them.
void runSlice(const xmp_rt_slice& slice, const xmp_rt_launch& request, Interval iterations,
              Observer& observer, void* result = nullptr);

inline bool isRead(const xmp_rt_slice& slice, const xmp_rt_launch& request, int array) {
  return (slice.uses[request.kernel->values + array] & XMP_RT_IS_READ) != 0;
}
inline bool isTold(const xmp_rt_slice& slice, const xmp_rt_launch& request, int array) {
  return (slice.uses[request.kernel->values + array] & XMP_RT_IS_TOLD) != 0;
}

/// The bytes that a slice may read.
struct SliceInputs {
  SliceInputs(const xmp_rt_slice& slice, const xmp_rt_launch& request, Residency& residency);

  std::vector<Interval> bytes;
  bool areKnown = true;     ///< Otherwise it may read others too.
  bool areWritten = false;  ///< By the kernel, through another name.
};

/// A launch's arguments, for the slices that run after it. The arrays are still the program's.
class SlicedLaunch {
 public:
  SlicedLaunch(const xmp_rt_site& site, const xmp_rt_launch& request, const xmp_rt_slice* slices)
      : kept_(site, request), slices_(slices) {}

  /// Brings everything home, for a reduction's slice. Null if that could not repeat the kernel's updates.
  const xmp_rt_slice* prepare(Coherence& memory, int reduction) const;
  const xmp_rt_launch& request() const { return kept_.request; }

 private:
  KeptLaunch kept_;
  const xmp_rt_slice* slices_;
};

}  // namespace xmp
