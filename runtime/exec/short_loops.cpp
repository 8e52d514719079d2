#include "exec/short_loops.h"

#include "base/floating_point.h"
#include "base/report/trace.h"
#include "exec/workers.h"
#include "plan/footprint_analysis.h"
#include "plan/results.h"
#include "plan/work.h"

namespace xmp {
namespace {

/// Planning takes about a hundredth of this, for each CPU worker.
constexpr double kLongSeconds = 100e-6;
/// Threads that write to the same rows take cache lines from each other. If they need no longer than this,
/// one alone may be faster.
constexpr double kLongSecondsInSameRows = 1e-3;
/// No device starts and ends a kernel in less.
constexpr double kDeviceSeconds = 10e-6;
/// Waking another thread, and handing it the data, costs about half of this.
constexpr double kLeastShareSeconds = 3e-6;
/// Reading the clock would show in a shorter launch, so only some of those are timed.
constexpr double kAlwaysTimedSeconds = 4e-6;
constexpr double kRarelyTimedSeconds = 0.5e-6;
constexpr int kCallsPerTiming = 16;
constexpr int kCallsPerPlan = 1024;

constexpr int kMostArguments = 64;
constexpr int kMostTouches = 32;
constexpr Index kMostRecordBytes = 256;

/// As Arguments, but on the stack.
class ShortArguments {
 public:
  // NOLINTNEXTLINE(*-member-init): clearing the lists would take longer than filling them.
  ShortArguments(const xmp_rt_launch& request, Interval own, void* record) : indices_(own) {
    const xmp_rt_kernel& kernel = *request.kernel;
    const void** next = list_.data();
    for (int value = 0; value < kernel.values; ++value) *next++ = request.values[value];
    for (int array = 0; array < kernel.arrays; ++array)
      *next++ = static_cast<const void*>(&request.arrays[array].data);
    for (int reduction = 0; reduction < kernel.reductions; ++reduction) {
      partials_[reduction] = static_cast<char*>(record) + resultOffset(request, reduction);
      *next++ = static_cast<const void*>(&partials_[reduction]);
    }
    next[0] = &indices_.begin;
    next[1] = &indices_.end;
  }
  ShortArguments(ShortArguments&&) = delete;

  void* const* get() const { return const_cast<void* const*>(list_.data()); }

 private:
  Interval indices_;
  std::array<const void*, kMostArguments> list_;
  std::array<void*, kMostRecordBytes / XMP_RT_RESULT_ALIGNMENT> partials_;
};

double workIn(const xmp_rt_launch& request, const Iterations& all, void* const* arguments) {
  const auto count = static_cast<double>(all.count());
  if (request.kernel->cost_of == nullptr) return count;
  return count * request.kernel->cost_of(arguments, all.indices({all.count() / 2, all.count()}).begin);
}

/// As arraysOverlap(), but coarser.
bool touchesMayOverlap(const xmp_rt_launch& request, void* const* arguments) {
  std::array<xmp_rt_touch, kMostTouches> touches;  // NOLINT(*-member-init): the kernel fills them.
  const auto scan = [](const xmp_rt_footprint*, int, xmp_rt_range, Index, xmp_rt_type) {
    return xmp_rt_range{-XMP_RT_FAR, XMP_RT_FAR};
  };
  xmp_rt_footprint found{touches.data(), 0, 1, 1, scan, nullptr};
  request.kernel->footprint(arguments, &found);
  const auto hullOf = [&](const xmp_rt_touch& touch) {
    const Interval object = addressesOf(request.arrays[touch.array].data, request.arrays[touch.array].bytes);
    if (request.arrays[touch.array].bytes >= 0) return object;
    return Interval{touch.begin, touch.end + ((touch.runs - 1) * touch.stride)}.shift(object.begin);
  };
  const std::span all(touches.data(), found.count);
  return std::ranges::any_of(all, [&](const xmp_rt_touch& write) {
    return write.use != XMP_RT_READ && std::ranges::any_of(all, [&](const xmp_rt_touch& other) {
             return other.array != write.array && write.runs > 0 && other.runs > 0 &&
                    hullOf(write).overlaps(hullOf(other));
           });
  });
}

bool halvesWriteSameRows(Residency& residency, const xmp_rt_launch& request, Index count) {
  const FootprintAnalysis footprints(residency, request);
  return request.kernel->cost_of != nullptr && writesMeet(footprints.shareOf({{0, count / 2}}).footprint,
                                                          footprints.shareOf({{count / 2, count}}).footprint);
}

}  // namespace

void ShortLoops::observe(const xmp_rt_site& site, const xmp_rt_launch& request) {
  const xmp_rt_kernel& kernel = *request.kernel;
  const CallLog::Last& last = workers_.calls.last();
  const Iterations all(request);
  const bool suits = kernel.updates == 0 && kernel.task_words == 0 && kernel.start_of == nullptr &&
                     kernel.values + kernel.arrays + kernel.reductions + 2 <= kMostArguments &&
                     kernel.touches <= kMostTouches && recordBytes(request) <= kMostRecordBytes &&
                     request.schedule == XMP_RT_UNSCHEDULED && request.has_ratio == 0 &&
                     request.costs == nullptr && !Trace::get().isOn() &&
                     (kernel.reductions == 0 || !workers_.settings.isReproducible) &&
                     (workers_.devices.empty() || workers_.fixedRatio(request).value_or(0) == 0);
  if (!suits || all.count() == 0 || !workers_.calls.isIdle() || last.deviceRatio > 0)
    return void(paces_[&kernel] = {});
  const double work = workIn(request, all, Arguments(request, {{0, all.count()}}).get());
  const int threads = workers_.cpus->workers();
  const bool isInDoubt = threads > 1 && request.use_devices == 0 &&
                         last.threadsSeconds < kLongSecondsInSameRows * threads &&
                         halvesWriteSameRows(workers_.memory.residency, request, all.count());
  paces_[&kernel] = {last.threadsSeconds / work,
                     request.use_devices != 0 ? kDeviceSeconds
                                              : (isInDoubt ? kLongSecondsInSameRows : kLongSeconds) * threads,
                     kCallsPerPlan, &workers_.calls.totalsOf(site),
                     isInDoubt ? &contests_[&kernel] : nullptr};
}

std::pair<double, double> ShortLoops::runOnThreads(const xmp_rt_launch& request, int threads) {
  const std::lock_guard working(workers_.memory.gate);
  const Iterations all(request);
  const Workload workload = workloadOf(request);
  const auto shareOf = [&](int worker) {
    const auto cut = [&](int before) { return workload.at(workload.total() * before / threads); };
    return Interval{worker == 0 ? 0 : cut(worker), worker == threads - 1 ? all.count() : cut(worker + 1)};
  };
  // No two threads write to one cache line.
  constexpr size_t kRecord = 2 * kMostRecordBytes / sizeof(std::max_align_t);
  records_.resize(std::max(records_.size(), threads * kRecord));
  double seconds = 0;
  const auto job = [&](int worker) {
    const Interval share = shareOf(worker);
    const double start = worker == 0 ? now() : 0;
    if (!share.empty())
      request.kernel->cpu(ShortArguments(request, all.indices(share), &records_[worker * kRecord]).get());
    if (worker == 0) seconds = now() - start;
  };
  workers_.cpus->run(threads, std::cref(job));
  for (int worker = 0; worker < threads; ++worker)
    if (request.kernel->reductions > 0 && !shareOf(worker).empty())
      combineRecord(request, &records_[worker * kRecord]);
  return {workload.of(shareOf(0)) / workload.total(), seconds};
}

ShortLoops::Pace& ShortLoops::paceOf(const xmp_rt_kernel& kernel) {
  auto& [owner, pace] = recent_[reinterpret_cast<size_t>(&kernel) % recent_.size()];
  if (std::exchange(owner, &kernel) != &kernel) pace = &paces_[&kernel];
  return *pace;
}

bool ShortLoops::run(const xmp_rt_launch& request) {
  const xmp_rt_kernel& kernel = *request.kernel;
  const Residency& residency = workers_.memory.residency;
  if (xmp_rt_device_resident != 0 || residency.protection.isAnyLowered() || residency.inspected != nullptr ||
      workers_.chosenRatio)
    return false;
  Pace& pace = paceOf(kernel);
  if (pace.callsLeft == 0) return false;
  --pace.callsLeft;
  const Iterations all(request);
  if (all.count() == 0 || (kernel.reductions > 0 && recordBytes(request) > kMostRecordBytes)) return false;
  alignas(XMP_RT_RESULT_ALIGNMENT) std::array<char, kMostRecordBytes> record;  // NOLINT(*-member-init)
  const ShortArguments arguments(request, all.indices({0, all.count()}), record.data());
  const WithoutTraps quiet;
  const double work = workIn(request, all, arguments.get());
  double seconds = work * pace.seconds;
  if (seconds > pace.mostSeconds || (kernel.misfit != nullptr && kernel.misfit(arguments.get()) >= 0) ||
      (kernel.overlapping != nullptr && touchesMayOverlap(request, arguments.get())))
    return false;

  if (seconds >= 2 * kLeastShareSeconds && workers_.cpus->workers() > 1 && all.count() > 1) {
    const Contest::Form form = pace.contest != nullptr ? pace.contest->next() : Contest::Incumbent;
    const auto threads = static_cast<int>(
        std::min<Index>({static_cast<Index>(seconds / kLeastShareSeconds),
                         form == Contest::Challenger ? 1 : workers_.cpus->workers(), all.count()}));
    const double start = pace.contest != nullptr ? now() : 0;
    const auto [part, taken] = runOnThreads(request, threads);
    if (pace.contest != nullptr) pace.contest->observe(form, work, now() - start);
    if (part > 0) pace.seconds = taken / (part * work);
    seconds = taken;
  } else {
    const bool isTimed =
        seconds > kAlwaysTimedSeconds ||
        (pace.callsLeft & ((seconds > kRarelyTimedSeconds ? 1 : 8) * kCallsPerTiming - 1)) == 0 ||
        pace.callsLeft == kCallsPerPlan - 1;
    const double start = isTimed ? now() : 0;
    kernel.cpu(arguments.get());
    if (isTimed) pace.seconds = (seconds = now() - start) / work;
    if (kernel.reductions > 0) combineRecord(request, record.data());
  }
  workers_.calls.addOnCpus(*pace.totals, all.count(), seconds);
  return true;
}

}  // namespace xmp
