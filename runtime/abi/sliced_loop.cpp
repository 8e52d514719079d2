// Running an affine kernel whose slices test its stores, or make up for what its reductions miss.
#include "abi/process.h"
#include "base/messages.h"
#include "base/reduction.h"
#include "exec/launch.h"
#include "exec/slices/meetings.h"
#include "exec/timed_test.h"

using namespace xmp;

struct xmp_rt_padding {
  xmp_rt_reduction& reduction;
  xmp_rt_reduction original;
  std::vector<char> copy;
};

namespace {

/// The latest whose slices may be needed after it. Its list of reductions is only compared with.
struct LatestLaunch {
  std::shared_ptr<const SlicedLaunch> launch;
  const xmp_rt_reduction* reductions = nullptr;
};
LatestLaunch& latestLaunch() {
  static auto& only = *new LatestLaunch;  // Outlives the program's exit handlers.
  return only;
}

}  // namespace

int xmp_rt_run_sliced(const xmp_rt_site* site, const xmp_rt_launch* launch, const xmp_rt_slice* slices,
                      int has_tests) {
  Process& process = Process::at(site);
  process.workers.started();
  acquireArguments(Process::lockedAt(site)->workers.memory, *launch);
  const xmp_rt_slice* slice = slices;
  std::optional<TimedTest> timed;
  if (slice->purpose == XMP_RT_SCATTERS) {
    if (!process.checker && timed.emplace(process.workers, *site).isSkipped()) return Process::leaveToHost();
    const std::optional<int> array = process.mayRunSlices(*launch, has_tests != 0)
                                         ? meetingArray(Process::lockedAt(site)->workers, *slice, *launch)
                                         : -1;
    if (!array) return xmp_rt_fall_back(site, 0, "it overwrites what the subscripts of its stores come from");
    if (*array >= 0) {
      const std::string reason =
          fmt::format(fmt::runtime(slice->mark != nullptr ? "two iterations store to one element of '{}'"
                                                          : kOthersElement),
                      launch->arrays[*array].label->name);
      return xmp_rt_fall_back(site, 0, reason.c_str());
    }
    if (timed) timed->pass();
    ++slice;
  }
  std::shared_ptr<const SlicedLaunch> kept;
  if (slice->purpose != XMP_RT_NO_SLICE) kept = std::make_shared<SlicedLaunch>(*site, *launch, slices);
  latestLaunch() = {kept, launch->reductions};
  std::vector<OrderedExtreme> extremes;
  int* metNan = nullptr;
  for (; slice->purpose != XMP_RT_NO_SLICE; ++slice) {
    if (slice->purpose != XMP_RT_UNORDERED) continue;
    extremes.emplace_back(site, launch->reductions[slice->reduction], slice->reduction);
    metNan = static_cast<int*>(launch->reductions[slice->flag].data);
  }
  if (has_tests == 0) xmp_rt_run(site, launch);
  if (has_tests != 0 && xmp_rt_run_if_held(site, launch) == 0) return 0;
  if (metNan == nullptr) return 1;
  const bool hasMetNan = std::exchange(*metNan, 0) != 0;
  if (Loop* loop = Process::dividedLoopAt(site))
    for (auto& [number, extreme] : loop->ordered) extreme.add(kept, hasMetNan);
  if (!hasMetNan) return 1;
  for (OrderedExtreme& extreme : extremes) {
    extreme.add(kept, true);
    extreme.settle(Process::lockedAt(site)->workers.memory);
  }
  return 1;
}

xmp_rt_padding* xmp_rt_padding_begin(xmp_rt_reduction* reduction, xmp_rt_index spare) {
  auto* padding = new xmp_rt_padding{*reduction, *reduction, std::vector<char>(bytesOf(*reduction) + spare)};
  reduction->data = padding->copy.data();
  reduction->count += spare / elementBytes(*reduction);
  clear(*reduction);
  latestLaunch() = {};
  return padding;
}

void xmp_rt_padding_end(const xmp_rt_site* site, xmp_rt_padding* padding) {
  const std::unique_ptr<xmp_rt_padding> owner(padding);
  const Index spare = padding->reduction.count - padding->original.count;
  const xmp_rt_reduction& original = padding->reduction = padding->original;
  const Process::Locked process = Process::lockedAt(site);
  Coherence& memory = process->workers.memory;
  if (isClear(reductionOf(&padding->copy[bytesOf(original)], spare, original.type, original.op))) {
    memory.acquire(addressesOf(original.data, bytesOf(original)), XMP_RT_WRITE);
    return combine(original, padding->copy.data());
  }
  // The nodes combine only the section.
  const auto& [launch, reductions] = latestLaunch();
  const xmp_rt_slice* slice =
      launch && Process::dividedLoopAt(site) == nullptr
          ? launch->prepare(memory, static_cast<int>(&padding->reduction - reductions))
          : nullptr;
  if (slice == nullptr)
    fail(site, "this loop updates '{}' outside the section that it reduces",
         original.label != nullptr ? original.label->name : "an array");
  memory.acquire(kAnywhere, XMP_RT_WRITE);
  Observer observer;
  runSlice(*slice, launch->request(), observer, original.data);
}
