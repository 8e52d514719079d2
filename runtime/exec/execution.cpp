#include "exec/execution.h"

#include "base/report/trace.h"
#include "exec/general/run.h"
#include "plan/results.h"

namespace xmp {
namespace {

/// No two threads write to one cache line.
constexpr Index kThreadAlignment = 128;

Index threadBytes(const xmp_rt_launch& request) {
  return ceilDiv(recordBytes(request), kThreadAlignment) * kThreadAlignment;
}

}  // namespace

Execution::Execution(Workers& node, const xmp_rt_launch& request, const Workload& work,
                     const FootprintAnalysis& analysis, std::shared_ptr<Call> call)
    : workers(node),
      workload(work),
      footprints(analysis),
      team(call->state->balancer.team()),
      site(*call->site),
      threads(threadsOf(team)),
      planner(node.memory.residency, analysis, site, request, *this, node.settings.isReproducible),
      request_(request),
      call_(std::move(call)) {
  const size_t room = ceilDiv(static_cast<Index>(threads) * threadBytes(request), sizeof(std::max_align_t));
  workers.cpuPartials.resize(std::max(workers.cpuPartials.size(), room));
  call_->observation.parts.resize(team.size());
  call_->iterations.resize(team.size());
  call_->finished.resize(team.size());
}

size_t Execution::workerOf(size_t device) const {
  return std::ranges::find(team, static_cast<int>(device), &Worker::device) - team.begin();
}

bool Execution::place(size_t device, const Share& reach, LaunchPlanner::Holding holding) {
  workers.cpus->returnToCore();
  const ThreadGrid resident = workers.devices[device].prepare(*request_.kernel).resident;
  return (!updates || updates->makeRoom(workerOf(device))) &&
         (general == nullptr || general->makeRoom(device, resident)) &&
         planner.place(device, reach, holding, resident.groupCount()) &&
         (general == nullptr || general->send(device, reach.footprint));
}

Division Execution::divide(std::span<const Interval> shares, const Tile& tile) const {
  return {footprints, workers.memory.residency.isDeviceResident(), team, shares, tile};
}

void Execution::noteFetchHome(const Footprint& footprint) const {
  for (const Run& run : footprint)
    if (Storage* storage = workers.memory.residency.find(run.bytes.begin);
        storage != nullptr && storage->writer != nullptr && run.use != XMP_RT_OVERWRITE &&
        !storage->isIn(kHost, run.bytes))
      storage->writer->feedsThreads = true;
}

void Execution::run(const Division& division) {
  noteFetchHome(division.cpu.footprint);
  planner.add(division);
}

void Execution::compute(std::span<const Tile> tiles, Interval iterations) {
  const auto computeOwn = [&](int worker) {
    const Tile tile{tiles[worker].iterations.intersect(iterations), tiles[worker].windows};
    if (!tile.iterations.empty()) computeTile(worker, tile);
  };
  workers.cpus->run(static_cast<int>(tiles.size()), std::cref(computeOwn));
  for (size_t worker = 0; worker < tiles.size(); ++worker)
    if (tiles[worker].iterations.overlaps(iterations)) combineFrom(worker);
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

char* Execution::resultsOf(size_t worker) const {
  return reinterpret_cast<char*>(workers.cpuPartials.data()) + (worker * threadBytes(request_));
}

void Execution::invoke(size_t worker, const Tile& tile, std::span<const Index> more) {
  std::vector<void*> partials(request_.kernel->reductions);
  for (int reduction = 0; reduction < request_.kernel->reductions; ++reduction)
    partials[reduction] = resultsOf(worker) + resultOffset(request_, reduction);
  const std::vector<xmp_rt_memory> redirected =
      updates ? updates->arraysFor(worker) : std::vector<xmp_rt_memory>();
  xmp_rt_launch own = request_;
  if (updates) own.arrays = redirected.data();
  request_.kernel->cpu(Arguments(own, tile, std::move(partials), more).get());
}

void Execution::computeTile(size_t worker, const Tile& tile) {
  // Clearing a worker's room for updates is no part of its speed.
  if (updates) updates->arraysFor(worker);
  const double start = now();
  invoke(worker, tile);
  const double end = call_->finished[worker] = now();
  const double work = workOf(tile);
  call_->observation.parts[worker].work += work;
  call_->observation.parts[worker].seconds += end - start;
  call_->iterations[worker] += work > 0 ? tile.iterations.size() : 0;
  Trace::get().add({static_cast<int>(worker), "loop", call_->site->file, call_->site->line, "iterations",
                    tile.iterations.size(), start, end});
}

void Execution::combineFrom(size_t worker) const { combineRecord(request_, resultsOf(worker)); }

void Execution::amend(Task& kernel, const Share& share) {
  const size_t number = kernel.device;
  const size_t worker = workerOf(number);
  if (updates) updates->redirect(worker, kernel);
  if (general != nullptr) general->amend(kernel);

  kernel.done = [call = call_, worker, number, work = workOf(share.tile), bytes = bytesIn(share.footprint),
                 count = share.tile.iterations.size(),
                 empty = workers.devices[number].prepare(*request_.kernel).emptySeconds,
                 next = afterKernel](const Timing& timing) {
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
    if (next) next(worker, count);
  };
}

void Execution::finish() {
  call_->events = planner.lastKernels();
  if (updates) updates->fold();
  planner.fold();
  if (general != nullptr) general->takeChanges();
}

}  // namespace xmp
