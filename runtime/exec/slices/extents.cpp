#include "exec/slices/extents.h"

#include "exec/slices/findings.h"

namespace xmp {

std::map<int, Interval> measuredExtents(Workers& workers, const xmp_rt_launch& request) {
  constexpr int kMostMisses = 8;
  const xmp_rt_slice* slice = request.kernel->extents;
  if (slice == nullptr) return {};
  KeptFindings& kept = KeptFindings::of(*slice);
  if (kept.misses >= kMostMisses && !workers.fixedRatio(request)) return {};
  const auto find = [&] {
    std::vector<Interval> used(request.kernel->arrays);
    Observer observer;
    observer.onUse = [&](int array, Index offset, int bytes, bool) {
      used[array] = used[array].hull({offset, offset + bytes});
      return false;
    };
    runSlice(*slice, request, observer);
    Finding found;
    for (int array = 0; array < request.kernel->arrays; ++array)
      if (isTold(*slice, request, array))
        found.extents[array] = used[array].shift(addressesOf(request.arrays[array].data, 0).begin);
    return found;
  };
  return kept.get(workers, request, find).value_or(Finding()).extents;
}

}  // namespace xmp
