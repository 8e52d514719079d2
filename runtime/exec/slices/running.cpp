#include "exec/slices/running.h"

#include <ranges>

#include "base/floating_point.h"
#include "plan/footprint_analysis.h"

namespace xmp {

Observer::Observer()
    : xmp_rt_observer{[](xmp_rt_observer* self, int depth, Index key, int sign, int cyclicAxis) {
                        static_cast<Observer*>(self)->onEnter(depth, key, sign, cyclicAxis);
                      },
                      [](xmp_rt_observer* self, int array, Index offset, int bytes, int isStore) {
                        return static_cast<Observer*>(self)->onUse(array, offset, bytes, isStore != 0) ? 1
                                                                                                       : 0;
                      }} {}

void runSlice(const xmp_rt_slice& slice, const xmp_rt_launch& request, Observer& observer, void* result) {
  runSlice(slice, request, {0, Iterations(request).count()}, observer, result);
}

void runSlice(const xmp_rt_slice& slice, const xmp_rt_launch& request, Interval iterations,
              Observer& observer, void* result) {
  if (iterations.empty()) return;
  const WithoutTraps quiet;
  slice.run(Arguments(request, {iterations}, std::vector(request.kernel->reductions, result)).get(),
            &observer);
}

SliceInputs::SliceInputs(const xmp_rt_slice& slice, const xmp_rt_launch& request, Residency& residency) {
  if (std::ranges::none_of(std::views::iota(0, request.kernel->arrays),
                           [&](int array) { return isRead(slice, request, array); }))
    return;
  FootprintAnalysis footprints(residency, request);
  footprints.readBounds();
  Share whole = footprints.shareOf({{0, Iterations(request).count()}});
  footprints.confine(whole);
  for (const Run& read : whole.footprint) {
    if (!isRead(slice, request, read.array)) continue;
    if (!isBounded(read) || !footprints.isConfined(read.array)) {
      residency.awaitGhosts();
      areKnown = false;
      continue;
    }
    residency.awaitGhosts(read.bytes);
    bytes.push_back(read.bytes);
    // The bounds of a scatter take in too much to tell.
    areWritten = areWritten || std::ranges::any_of(whole.footprint, [&](const Run& write) {
                   return write.written() && write.array != read.array &&
                          (slice.purpose != XMP_RT_SCATTERS || !isTold(slice, request, write.array)) &&
                          isBounded(write) && write.bytes.overlaps(read.bytes);
                 });
  }
}

const xmp_rt_slice* SlicedLaunch::prepare(Coherence& memory, int reduction) const {
  const xmp_rt_slice* slice = slices_;
  while (slice->purpose == XMP_RT_SCATTERS ||
         (slice->purpose != XMP_RT_NO_SLICE && slice->reduction != reduction))
    ++slice;
  if (slice->run == nullptr) return nullptr;
  memory.acquire(kAnywhere, XMP_RT_READ);
  return SliceInputs(*slice, request(), memory.residency).areWritten ? nullptr : slice;
}

}  // namespace xmp
