#include "exec/execution.h"

#include "base/reduction.h"
#include "base/report/trace.h"

namespace xmp {
namespace {

/// No two threads write to one cache line.
constexpr Index kThreadAlignment = 128;

/// Where a thread or a group of device threads leaves a reduction's result, from the start of all of its own.
Index offsetOf(const xmp_rt_launch& request, int reduction) {
  Index offset = 0;
  for (const xmp_rt_reduction& earlier : std::span(request.reductions, reduction))
    offset += ceilDiv(bytesOf(earlier), XMP_RT_RESULT_ALIGNMENT) * XMP_RT_RESULT_ALIGNMENT;
  return offset;
}

Index groupBytes(const xmp_rt_launch& request) { return offsetOf(request, request.kernel->reductions); }

Index threadBytes(const xmp_rt_launch& request) {
  return ceilDiv(groupBytes(request), kThreadAlignment) * kThreadAlignment;
}

char* reserveIn(std::vector<std::max_align_t>& memory, Index bytes) {
  memory.resize(std::max<size_t>(memory.size(), ceilDiv(bytes, sizeof(std::max_align_t))));
  return reinterpret_cast<char*>(memory.data());
}

void combineAll(const xmp_rt_launch& request, const void* results) {
  for (int reduction = 0; reduction < request.kernel->reductions; ++reduction)
    combine(request.reductions[reduction], static_cast<const char*>(results) + offsetOf(request, reduction));
}

}  // namespace

Execution::Execution(Workers& node, const xmp_rt_launch& request, const Workload& work,
                     const FootprintAnalysis& analysis, std::shared_ptr<Call> call)
    : workers(node),
      workload(work),
      footprints(analysis),
      team(call->state->balancer.team()),
      threads(threadsOf(team)),
      request_(request),
      call_(std::move(call)) {
  reserveResults(threads);
  call_->observation.parts.resize(team.size());
  call_->iterations.resize(team.size());
  call_->finished.resize(team.size());
}

Index Execution::mostGroups(const xmp_rt_launch& request) {
  return request.kernel->reductions > 0 ? mostReducingGroups(groupBytes(request)) : 1 << 24;
}

Index Execution::resultBytes(const xmp_rt_launch& request) {
  return mostGroups(request) * groupBytes(request);
}

/// A strip along an inner index has no iterations of its own: the tile beside it counts them.
double Execution::workOf(const Tile& tile) const {
  if (tile.windows.empty()) return workload.of(tile.iterations);
  const Box whole = windowsOf(request_);
  for (size_t axis = 0; axis < whole.size(); ++axis)
    if (!whole[axis].empty() && !tile.windows[axis].contains(whole[axis].begin + (whole[axis].size() / 2)))
      return 0;
  return workload.of(tile.iterations);
}

void Execution::reserveResults(size_t slots) {
  reserveIn(workers.cpuPartials, static_cast<Index>(slots) * threadBytes(request_));
}

char* Execution::resultsOf(size_t slot) const {
  return reinterpret_cast<char*>(workers.cpuPartials.data()) + (slot * threadBytes(request_));
}

void Execution::invoke(size_t worker, const Tile& tile, size_t slot, std::span<const Index> more) {
  std::vector<void*> partials(request_.kernel->reductions);
  for (int reduction = 0; reduction < request_.kernel->reductions; ++reduction)
    partials[reduction] = resultsOf(slot) + offsetOf(request_, reduction);
  const std::vector<xmp_rt_memory> redirected =
      updates ? updates->arraysFor(worker) : std::vector<xmp_rt_memory>();
  xmp_rt_launch own = request_;
  if (updates) own.arrays = redirected.data();
  request_.kernel->cpu(Arguments(own, tile, std::move(partials), more).get());
}

void Execution::compute(size_t worker, const Tile& tile, std::optional<size_t> slot) {
  // Clearing a worker's room for updates is no part of its speed.
  if (updates) updates->arraysFor(worker);
  const double start = now();
  invoke(worker, tile, slot.value_or(worker));
  const double end = call_->finished[worker] = now();
  const double work = workOf(tile);
  call_->observation.parts[worker].work += work;
  call_->observation.parts[worker].seconds += end - start;
  call_->iterations[worker] += work > 0 ? tile.iterations.size() : 0;
  Trace::get().add({static_cast<int>(worker), "loop", call_->site->file, call_->site->line, "iterations",
                    tile.iterations.size(), start, end});
}

void Execution::combineFrom(size_t slot) const { combineAll(request_, resultsOf(slot)); }

Events Execution::fetchHome(const Share& share) {
  Events downloads;
  workers.memory.residency.bringHome(share.footprint, downloads);
  if (downloads.empty()) return downloads;
  for (const Run& run : share.footprint)
    if (Storage* storage = workers.memory.residency.find(run.bytes.begin);
        storage != nullptr && storage->writer != nullptr)
      storage->writer->feedsThreads = true;
  return downloads;
}

void Execution::fetch(size_t worker, const Share& share) {
  workers.memory.residency.bringTo(team[worker].device, share.footprint, transfers_);
}

KernelCall Execution::callFor(size_t worker, const Share& share) {
  const xmp_rt_kernel& kernel = *request_.kernel;
  const size_t number = team[worker].device;
  const Arguments arguments(request_, share.tile);
  const Index resident = workers.devices[number].prepare(kernel).resident.groupCount();
  KernelCall run{&kernel,
                 {},
                 std::vector<DeviceAddress>(kernel.arrays),
                 arguments.indices(),
                 planThreadGrid(share.across, share.down, kernel.group_threads,
                                inWholeWaves(mostGroups(request_), resident), kernel.group_width)};
  for (int value = 0; value < kernel.values; ++value)
    run.values.emplace_back(static_cast<const char*>(arguments.get()[value]), kernel.value_bytes[value]);
  for (const Run& used : share.footprint)
    run.pointers[used.array] = workers.memory.residency.find(used.bytes.begin)
                                   ->on(number, addressesOf(request_.arrays[used.array].data, 0).begin);
  if (updates) updates->redirect(worker, run.pointers);
  for (int reduction = 0; reduction < kernel.reductions; ++reduction)
    run.pointers.push_back({0, offsetOf(request_, reduction)});
  return run;
}

std::span<char> Execution::deviceResults() {
  if (request_.kernel->reductions == 0) return {};
  return {reserveIn(results_.emplace_back(), groupBytes(request_)),
          static_cast<size_t>(groupBytes(request_))};
}

void Execution::submit(size_t worker, const Share& share) {
  const size_t number = team[worker].device;
  Accelerator& device = workers.devices[number];
  Index bytes = 0;
  for (const Run& used : share.footprint) bytes += used.bytes.size();
  workers.memory.residency.markWritten(memoryOf(number), share.footprint);
  const double work = workOf(share.tile);
  const auto record = [call = call_, worker, number, work, bytes, count = share.tile.iterations.size(),
                       empty =
                           device.prepare(*request_.kernel).emptySeconds](const Accelerator::Timing& timing) {
    Observation::Part& part = call->observation.parts[worker];
    // The model has the latency of one launch.
    if (part.seconds > 0) part.delay += empty;
    part.work += work;
    part.seconds += std::max(timing.end - timing.start - empty, (timing.end - timing.start) / 4);
    // Seams and small tables are the same whatever the share.
    (timing.uploadBytes > bytes / 8 ? part.upload : part.delay) += timing.uploadSeconds;
    call->iterations[worker] += work > 0 ? count : 0;
    call->finished[worker] = timing.end;
    Trace::get().add({Trace::deviceTrack(number), "loop", call->site->file, call->site->line, "iterations",
                      count, timing.start, timing.end});
  };
  call_->events.push_back(device.run(*call_->site, callFor(worker, share), deviceResults(), record));
}

void Execution::finish() {
  awaitFetches();
  if (updates) updates->fold();
  if (!results_.empty()) waitFor(call_->events);
  for (const auto& results : results_) combineAll(request_, results.data());
}

}  // namespace xmp
