#include "plan/footprint_analysis.h"

#include <concepts>
#include <cstring>
#include <utility>

#include "base/reduction.h"
#include "memory/blocks/blocks.h"
#include "plan/inspect/inspection.h"

namespace xmp {
namespace {

constexpr xmp_rt_range kAnything{-XMP_RT_FAR, XMP_RT_FAR};

Footprint readsOf(const Share& share) {
  Footprint reads = share.footprint;
  std::erase_if(reads, [](const Run& run) { return run.use == XMP_RT_OVERWRITE; });
  return reads;
}

void closeGaps(xmp_rt_touch& touch) {
  constexpr Index kMostSpread = 4;
  if (touch.runs < 2 || touch.stride <= 0 || touch.stride / kMostSpread > touch.end - touch.begin) return;
  touch.end += (std::exchange(touch.runs, 1) - 1) * touch.stride;
  if (touch.use == XMP_RT_OVERWRITE) touch.use = XMP_RT_WRITE;
}

/// Bounds the integers that start `stride` apart at these addresses.
xmp_rt_range extremesOf(Interval starts, Index stride, xmp_rt_type type) {
  xmp_rt_range range = kAnything;
  withType(type, [&]<class T>(T*) {
    if constexpr (std::integral<T>) {
      range = {XMP_RT_FAR, -XMP_RT_FAR};
      for (Index address = starts.begin; address < starts.end; address += stride) {
        T value{};
        std::memcpy(&value, pointerTo(address), sizeof value);
        const Index bounded = std::clamp<__int128>(value, -XMP_RT_FAR, XMP_RT_FAR);
        range = {std::min(range.low, bounded), std::max(range.high, bounded)};
      }
    }
  });
  return range;
}

}  // namespace

int misfitArray(const xmp_rt_launch& request) {
  const auto misfit = request.kernel->misfit;
  return misfit != nullptr ? misfit(Arguments(request, {{0, Iterations(request).count()}}).get()) : -1;
}

int arrayNotHeld(const xmp_rt_launch& request, Coherence& memory) {
  const Tile all{{0, Iterations(request).count()}};
  if (all.iterations.empty()) return -1;
  if (const int array = misfitArray(request); array >= 0) return array;
  const std::pair context(&memory, request.arrays);
  const auto scan = [](const xmp_rt_footprint* found, int array, xmp_rt_range offsets, Index stride,
                       xmp_rt_type type) {
    const auto [coherence, arrays] = *static_cast<decltype(&context)>(found->context);
    const Interval table = addressesOf(arrays[array].data, arrays[array].bytes);
    coherence->acquire(table, XMP_RT_READ);
    return extremesOf(Interval{offsets.low, offsets.high + 1}.shift(table.begin).intersect(table), stride,
                      type);
  };
  xmp_rt_footprint found{nullptr, 0, 1, 1, scan, &context};
  request.kernel->footprint(Arguments(request, all).get(), &found);
  return found.count - 1;
}

FootprintAnalysis::FootprintAnalysis(Residency& residency, const xmp_rt_launch& request,
                                     const Inspection* inspection)
    : residency_(residency),
      request_(request),
      inspection_(inspection),
      arrays_(inspection != nullptr ? std::span(inspection->objects)
                                    : std::span(request.arrays, request.kernel->arrays)),
      reaches_(arrays_.size(), {kAnywhere, true}) {
  bounds_.reserve(arrays_.size());
  for (xmp_rt_memory array : arrays_) {
    if (residency.inspected != nullptr && inspection == nullptr)
      if (const std::optional<xmp_rt_memory> known = residency.inspected->objectOf(array))
        array = indirect_[static_cast<int>(bounds_.size())] = *known;
    const Interval object = addressesOf(array.data, array.bytes);
    bounds_.push_back({object.begin, array.bytes >= 0 ? object : kAnywhere});
  }
}

xmp_rt_range FootprintAnalysis::scan(int array, xmp_rt_range offsets, Index stride, xmp_rt_type type) const {
  constexpr size_t kMostKept = 64;
  const auto& [pointer, object] = bounds_[array];
  const Interval starts{pointer + offsets.low, pointer + offsets.high + 1};
  const Interval bytes = starts.widen(0, sizeOf(type) - 1);
  if (!readsBounds_ || pointer == 0 || !object.contains(bytes)) return kAnything;
  residency_.awaitGhosts(bytes);
  scanned_.resize(bounds_.size());
  scanned_[array] = scanned_[array].hull(bytes);
  // Every write to a resident storage is acquired, so its scans can be kept.
  Storage* storage = residency_.find(bytes.begin);
  const bool keeps = storage != nullptr && storage->isResident() && storage->span().contains(bytes);
  const std::array key{bytes.begin, bytes.end, stride};
  if (keeps && storage->scans.contains(key)) return storage->scans[key];
  if (object == kAnywhere &&
      !reachOf(pointer, bytes, residency_.lifetimes, residency_.protection).bytes.contains(bytes))
    return kAnything;
  residency_.acquireForLaunch(bytes, XMP_RT_READ);
  const xmp_rt_range range = extremesOf(starts, stride, type);
  if (keeps && storage->scans.size() == kMostKept) storage->scans.clear();
  if (keeps) storage->scans[key] = range;
  return range;
}

bool FootprintAnalysis::writesBounds(const Footprint& footprint) const {
  return std::ranges::any_of(footprint, [&](const Run& run) {
    return run.written() &&
           std::ranges::any_of(scanned_, [&](Interval bytes) { return bytes.overlaps(run.bytes); });
  });
}

Share FootprintAnalysis::shareOf(Tile tile) const {
  Share share{std::move(tile)};
  if (share.tile.iterations.empty()) return share;
  if (inspection_ != nullptr) {
    share.footprint = inspection_->footprintOf(share.tile.iterations);
    share.across = share.tile.iterations.size();
    return share;
  }
  const xmp_rt_kernel& kernel = *request_.kernel;
  share.touches.resize(kernel.touches);
  xmp_rt_footprint found{
      share.touches.data(),
      0,
      1,
      1,
      [](const xmp_rt_footprint* self, int array, xmp_rt_range offsets, Index stride, xmp_rt_type type) {
        return static_cast<const FootprintAnalysis*>(self->context)->scan(array, offsets, stride, type);
      },
      this};
  kernel.footprint(Arguments(request_, share.tile).get(), &found);
  share.touches.resize(found.count);
  const auto isEnd = [](const xmp_rt_touch& touch) { return touch.runs == 0; };
  if (readsBounds_) std::ranges::copy_if(share.touches, std::back_inserter(share.ends), isEnd);
  std::erase_if(share.touches, isEnd);
  for (const xmp_rt_update& update : std::span(kernel.update_list, hidesUpdates_ ? kernel.updates : 0))
    std::erase_if(share.touches, [&](const xmp_rt_touch& touch) { return touch.array == update.array; });
  if (isCoarse_) std::ranges::for_each(share.touches, closeGaps);
  share.footprint = placeTouches(share.touches, bounds_);
  share.across = found.across;
  share.down = found.down;
  cutDown(share.footprint);
  if (!indirect_.empty()) followInspector(share);
  return share;
}

void FootprintAnalysis::followInspector(Share& share) const {
  const Iterations all(request_);
  for (const auto& [array, object] : indirect_) {
    const auto isItself = [&, number = array](const Run& run) { return run.array == number; };
    if (std::ranges::none_of(share.footprint, isItself)) continue;
    const auto used = residency_.inspected->reachOf(
        bounds_[array].pointer, inSerialOrder(request_, share.tile.iterations), all.count());
    if (!used) continue;
    const bool isWritten =
        std::ranges::any_of(share.footprint, [&](const Run& run) { return isItself(run) && run.written(); });
    std::erase_if(share.footprint, isItself);
    for (const Interval bytes : *used)
      share.footprint.push_back({bytes, array, isWritten ? XMP_RT_WRITE : XMP_RT_READ});
  }
  share.footprint = merged(std::move(share.footprint));
}

std::optional<Selection> FootprintAnalysis::selectionOf(int array, Interval iterations) const {
  if (!indirect_.contains(array)) return std::nullopt;
  return residency_.inspected->selectionOf(bounds_[array].pointer, inSerialOrder(request_, iterations),
                                           Iterations(request_).count());
}

void FootprintAnalysis::cutToExtent(Run& run) const {
  const Interval extent =
      isBounded(run) ? Interval() : extentOf(bounds_[run.array].pointer, residency_.lifetimes);
  if (!extent.empty()) run.bytes = run.bytes.intersect(extent);
}

bool FootprintAnalysis::mayOverlap(const Footprint& footprint) const {
  if (!arraysOverlap(footprint)) return false;
  Footprint cut = footprint;
  for (Run& run : cut) {
    // A pointer at a block's end may stand just before the next.
    constexpr Index kNearEnd = 64;
    const Index pointer = bounds_[run.array].pointer;
    const Interval block = isBounded(run) ? Interval() : blocks::allocatedAround(pointer);
    block.contains(pointer + kNearEnd) ? void(run.bytes = run.bytes.intersect(block)) : cutToExtent(run);
  }
  return arraysOverlap(cut);
}

void FootprintAnalysis::cutDown(Footprint& footprint) const {
  for (Run& run : footprint) {
    if (readsBounds_) cutToExtent(run);
    run.bytes = run.bytes.intersect(reaches_[run.array].bytes);
  }
  std::erase_if(footprint, [](const Run& run) { return run.bytes.empty(); });
}

void FootprintAnalysis::limit(int array, Interval bytes) {
  measured_.insert(array);
  reaches_[array] = {bytes, true};
}

void FootprintAnalysis::confine(Share& whole) {
  for (int array = 0; array < std::ssize(bounds_); ++array) {
    if (bounds_[array].object != kAnywhere || measured_.contains(array)) continue;
    Run used;
    for (const Run& run : whole.footprint)
      if (run.array == array) used.bytes = used.bytes.hull(run.bytes);
    if (used.bytes.empty() || !isBounded(used)) continue;
    Interval exact;
    for (const xmp_rt_touch& touch : whole.ends)
      if (touch.array == array)
        exact = exact.hull(Interval{touch.begin, touch.end}.shift(bounds_[array].pointer));
    reaches_[array] = exact.empty() ? reachOf(bounds_[array].pointer, used.bytes, residency_.lifetimes,
                                              residency_.protection)
                                    : Reach{exact, true};
  }
  cutDown(whole.footprint);
}

LoopShape FootprintAnalysis::shapeOf(const Share& whole, double secondsPerByte) const {
  const Index count = whole.tile.iterations.size();
  const Footprint sample = readsOf(shareOf({Interval{0, 1}.shift(LoopShape::sampleOf(count))}));
  LoopShape shape{
      static_cast<double>(std::max<Index>(whole.across * whole.down, 1)) / static_cast<double>(count),
      bytesIn(readsOf(whole)), bytesIn(sample)};
  if (residency_.isIn(kDevices, sample))
    shape.isOnDevices = !residency_.isIn(kHost, sample);
  else if (residency_.isIn(kDevices, readsOf(shareOf({{count - 1, count}}))))
    shape.uploadSeconds = static_cast<double>(shape.bytes) * secondsPerByte;
  return shape;
}

std::vector<Residency::Object> FootprintAnalysis::objectsOf(const Footprint& footprint) const {
  std::vector<Residency::Object> objects(bounds_.size());
  for (const Run& run : footprint) {
    const Interval object = bounds_[run.array].object;
    const xmp_rt_memory& array = indirect_.contains(run.array) ? indirect_.at(run.array) : arrays_[run.array];
    const bool isSized = object != kAnywhere;
    objects[run.array] = {objects[run.array].span.hull(isSized ? object : run.bytes), array.label,
                          isSized && array.is_borrowed == 0, !isConfined(run.array)};
  }
  return objects;
}

}  // namespace xmp
