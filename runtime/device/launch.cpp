#include "device/launch.h"

#include <fmt/core.h>

#include <deque>

#include "core/messages.h"
#include "core/reduction.h"
#include "device/kernel_task.h"
#include "device/share_plan.h"

namespace xmp {
namespace {

/// Lays out the partial results of `producers` threads or groups: one block for each reduction.
class PartialLayout {
 public:
  PartialLayout(const xmp_rt_launch& request, Index producers, Index alignment)
      : reductions_(request.reductions, request.kernel->reductions),
        producers_(producers),
        alignment_(alignment) {}

  Index offset(size_t reduction, Index producer) const {
    Index before = 0;
    for (const auto& earlier : reductions_.first(reduction))
      before += ceilDiv(stride(earlier) * producers_, 64) * 64;
    return before + (producer == 0 ? 0 : producer * stride(reductions_[reduction]));
  }
  Index bytes() const { return offset(reductions_.size(), 0); }
  /// Always in the same order, whichever worker finished first.
  void combineAll(const char* memory) const {
    for (size_t reduction = 0; reduction < reductions_.size(); ++reduction)
      for (Index producer = 0; producer < producers_; ++producer)
        combine(reductions_[reduction], memory + offset(reduction, producer));
  }

 private:
  Index stride(const xmp_rt_reduction& reduction) const {
    return ceilDiv(bytesOf(reduction), alignment_) * alignment_;
  }

  std::span<const xmp_rt_reduction> reductions_;
  Index producers_;
  Index alignment_;
};

char* reserve(Partials& partials, Index bytes) {
  const auto elements = static_cast<size_t>(ceilDiv(bytes, sizeof(std::max_align_t)));
  if (elements > partials.memory.size()) {
    partials.storage.reset();
    partials.memory.resize(elements);
  }
  return reinterpret_cast<char*>(partials.memory.data());
}

/// A device's share, from its submission to the combining of its results.
class DeviceRun {
 public:
  DeviceRun(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request, const Share& share)
      : site_(site),
        device_(workers.devices[share.device]),
        partials_(workers.devicePartials[share.device]),
        grid_(planThreadGrid(share.across, share.down, request.kernel->group_threads, mostGroups(request))),
        layout_(request, grid_.groupCount(), 1) {
    const xmp_rt_kernel& kernel = *request.kernel;
    const Interval indices = Iterations(request).indices(share.iterations);
    KernelCall call{&kernel,       nullptr,     request.values, std::vector<DeviceAddress>(kernel.arrays),
                    indices.begin, indices.end, grid_};
    if (device_.id.kind == DeviceKind::OpenCl) call.opencl = workers.opencl[share.device].get(kernel).kernel;
    PieceModes pieces;
    for (const Run& run : share.footprint) {
      Storage& storage = workers.residency.at(run.bytes.begin);
      storage.list(run.bytes, accessMode(run.written), pieces);
      call.pointers[run.array] =
          storage.on(share.device, addressesOf(request.arrays[run.array].data, 0).begin);
    }
    if (kernel.reductions > 0) listPartials(pieces);
    for (int reduction = 0; reduction < kernel.reductions; ++reduction)
      call.pointers.push_back(partials_.storage->on(0, results_.begin + layout_.offset(reduction, 0)));
    task_ = std::make_unique<KernelTask>(device_, std::move(call), pieces);
  }

  /// Returns when the device finished.
  double wait() {
    const std::string error = task_->wait();
    if (!error.empty()) fail(&site_, fmt::format("this loop's kernel failed on {}: {}", device_.name, error));
    return task_->finishedAt();
  }

  void combineResults() {
    if (results_.empty()) return;
    partials_.storage->acquire(results_, STARPU_R);
    layout_.combineAll(reserve(partials_, 0));
  }

 private:
  /// The host combines one result from each group, so a loop that reduces gets only enough to fill a GPU.
  static Index mostGroups(const xmp_rt_launch& request) {
    return request.kernel->reductions > 0 ? 2048 : 1 << 24;
  }

  void listPartials(PieceModes& pieces) {
    const Index bytes = std::max<Index>(layout_.bytes(), 1);
    results_ = addressesOf(reserve(partials_, bytes), bytes);
    if (!partials_.storage) {
      const auto capacity = static_cast<Index>(std::span(partials_.memory).size_bytes());
      partials_.storage = Storage::create({results_.begin, results_.begin + capacity}, 1, {device_});
      if (!partials_.storage)
        fail(&site_, fmt::format("{} has no room for this loop's reductions", device_.name));
    }
    partials_.storage->cut(results_);
    partials_.storage->list(results_, STARPU_W, pieces);
  }

  const xmp_rt_site& site_;
  const Device& device_;
  Partials& partials_;
  ThreadGrid grid_;
  PartialLayout layout_;
  Interval results_;
  std::unique_ptr<KernelTask> task_;
};

void runOnCpus(Workers& workers, const xmp_rt_launch& request, Interval share) {
  const auto threads = static_cast<int>(std::min<Index>(workers.cpus.workers(), share.size()));
  const PartialLayout layout(request, threads, 128);  // No two threads write to one cache line.
  char* memory = reserve(workers.cpuPartials, layout.bytes());
  workers.cpus.run(threads, [&](int thread) {
    std::vector<void*> partials(request.kernel->reductions);
    for (size_t reduction = 0; reduction < partials.size(); ++reduction)
      partials[reduction] = memory + layout.offset(reduction, thread);
    const Interval indices = Iterations(request).indices(evenPart(share, threads, thread));
    request.kernel->cpu(HostArguments(request, std::move(partials), indices).get());
  });
  layout.combineAll(memory);
}

void acquireOnHost(Residency& residency, const Footprint& footprint) {
  for (const Run& run : footprint) residency.acquire(run.bytes, accessMode(run.written));
}

/// The host needs the values that it passes and the variables that it reduces into.
void acquireArguments(Residency& residency, const xmp_rt_launch& request) {
  const xmp_rt_kernel& kernel = *request.kernel;
  for (int value = 0; value < kernel.values; ++value)
    residency.acquire(addressesOf(request.values[value], kernel.value_bytes[value]), STARPU_R);
  for (const xmp_rt_reduction& reduction : std::span(request.reductions, kernel.reductions))
    residency.acquire(addressesOf(reduction.data, bytesOf(reduction)), STARPU_RW);
}

}  // namespace

LaunchOutcome launch(Workers& workers, const xmp_rt_site& site, xmp_rt_launch request) {
  LaunchOutcome outcome;
  if (Iterations(request).count() == 0) return outcome;
  Residency& residency = workers.residency;
  acquireArguments(residency, request);
  request.kernel = chooseForm(workers, site, request);
  const SharePlan plan = planShares(workers, site, request);

  // A transfer waits behind a running kernel, so the CPU workers get their data first.
  acquireOnHost(residency, plan.cpu.footprint);
  for (const Share& share : plan.devices)
    for (const Run& run : share.footprint) residency.at(run.bytes.begin).cut(run.bytes);
  const double started = xmp_rt_now();
  std::deque<DeviceRun> runs;
  for (const Share& share : plan.devices) {
    runs.emplace_back(workers, site, request, share);
    const bool isCuda = workers.devices[share.device].id.kind == DeviceKind::Cuda;
    (isCuda ? outcome.totals.cuda : outcome.totals.opencl) += share.iterations.size();
  }
  if (!plan.cpu.iterations.empty()) {
    runOnCpus(workers, request, plan.cpu.iterations);
    outcome.totals.cpu = plan.cpu.iterations.size();
    outcome.cpuSeconds = xmp_rt_now() - started;
  }
  for (DeviceRun& run : runs) outcome.deviceSeconds = std::max(outcome.deviceSeconds, run.wait() - started);
  for (DeviceRun& run : runs) run.combineResults();

  // Independent iterations can share a piece, as in a red-black sweep. A device then took its copy
  // while the CPU workers were writing other elements of it.
  const auto tookEarly = [&](const Share& share) {
    return writesMeetUses(plan.cpu.footprint, share.footprint);
  };
  if (std::ranges::any_of(plan.devices, tookEarly))
    for (const Run& run : plan.cpu.footprint)
      if (run.written) residency.acquire(run.bytes, STARPU_RW);
  residency.settle();
  // A kernel's first call pays for compiling it and for moving its arrays.
  const bool isWarm = !plan.devices.empty() && !workers.launched.insert(request.kernel).second;
  if (plan.tuned && isWarm && outcome.totals.cpu > 0)
    workers.tuner.observe(outcome.cpuSeconds, outcome.deviceSeconds);
  return outcome;
}

}  // namespace xmp
