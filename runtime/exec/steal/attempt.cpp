#include "exec/steal/attempt.h"

#include <utility>

#include "balance/split.h"
#include "base/clock.h"
#include "base/messages.h"
#include "base/reduction.h"
#include "base/report/trace.h"
#include "exec/steal/merge.h"
#include "plan/results.h"

namespace xmp {
namespace {

constexpr Index kFirstDeviceBytes = 128L << 20;
constexpr Index kFirstDeviceCapacity = 1 << 18;
/// Iterations run in pieces so small that each thread could have this many.
constexpr Index kPiecesPerThread = 256;
/// A GPU's groups are many, and their pool may lie across a bus.
constexpr Index kGpuPatience = 64;
constexpr double kSecondsBetweenPauses = 2e-3;
/// A pause takes several commands, which for a remote device would use up that time.
constexpr double kLatenciesBetweenPauses = 50;

Index floorToPower(Index number) { return static_cast<Index>(std::bit_floor<unsigned long>(number)); }

constexpr Index kStackGrowth = 8;

int stealingThreads(const Workers& workers, const xmp_rt_launch& request, const Team& team) {
  if (workers.settings.isReproducible && roundsByOrder(request)) return 1;
  return static_cast<int>(
      std::ranges::count_if(team, [](const Worker& each) { return !each.isDevice() && !each.isSpare; }));
}

}  // namespace

DeviceAddress StealAttempt::Member::addressOf(size_t domain) const {
  return room.address() + (static_cast<Index>(domain) * shape.bytes());
}

StealAttempt::StealAttempt(Workers& workers, const xmp_rt_launch& request, const Team& team, Link link,
                           int threads, Index capacity)
    : workers_(workers), request_(request), link_(link), cpuTimes_(threads) {
  const bool splits =
      workers.settings.stealing == Stealing::Halves && std::ranges::count(team, true, &Worker::isDevice) == 1;
  parts_ = splits ? 2 : 1;
  for (size_t worker = 0; worker < team.size(); ++worker)
    if (team[worker].isDevice()) fits_ = fits_ && enlist(worker, team[worker].device, capacity);
  if (fits_) openPools(threads);
}

/// Where memory is short, fewer groups run.
bool StealAttempt::enlist(size_t worker, size_t number, Index capacity) {
  Accelerator& device = workers_.devices[number];
  const ThreadGrid resident = device.prepare(*request_.kernel).resident;
  DomainShape shape{ceilDiv(std::min(resident.groupCount(), mostGroups(request_)), parts_), 0,
                    request_.kernel->task_words};
  const Index limit = workers_.queueBytes();
  const Index ample = std::min(kFirstDeviceBytes, limit / 2) / (parts_ * shape.groups * shape.taskBytes());
  shape.capacity =
      std::max({capacity, Index{4 * XMP_QUEUE_TASKS}, floorToPower(std::min(ample, kFirstDeviceCapacity))});
  const Index poolBytes = TaskPool::bytesFor(XMP_MOST_DOMAINS, shape.words);
  DeviceHeap& heap = workers_.memory.residency.pool.heaps[number];
  DeviceHeap::Scratch room;
  while (shape.groups > 0 && (shape.capacity > 1L << 31 || parts_ * shape.bytes() > limit ||
                              !(room = heap.borrow((parts_ * shape.bytes()) + poolBytes))))
    shape.groups /= 2;
  if (shape.groups == 0) return false;
  members_.push_back({worker, number, &device, std::move(room), shape, resident.threads[0]});
  return true;
}

void StealAttempt::openPools(int threads) {
  const Index words = request_.kernel->task_words;
  const Iterations iterations(request_);
  const bool areApart = link_.kind == Link::Kind::ThroughHost;
  const auto domains = static_cast<int>((std::ssize(members_) * parts_) + (threads > 0 ? 1 : 0));
  const int domainsOfPool = areApart ? 1 : domains;
  for (size_t pool = 0; pool < (areApart ? members_.size() : 1); ++pool) {
    const Index bytes = TaskPool::bytesFor(domainsOfPool, words);
    void* memory = link_.kind == Link::Kind::Mapped && !members_.empty()
                       ? members_.front().device->mappedRoom(bytes)
                       : poolMemory_.emplace_back(bytes / sizeof(long)).data();
    fits_ = memory != nullptr;
    if (!fits_) return;
    pools_.emplace_back(memory, domainsOfPool, words, link_.hasAtomics);
  }

  Index allThreads = threads;
  for (const Member& member : members_) allThreads += parts_ * member.shape.groups * member.threads;
  const Index step = std::abs(request_.step);
  const Index piece = iterations.count() / (allThreads * kPiecesPerThread);
  int number = 0;
  const auto termsFor = [&](Index groupThreads) {
    const Interval part = evenPart({0, iterations.count()}, domains, number);
    const int queue = areApart ? 0 : number;
    if (!part.empty()) pools_[areApart ? number : 0].offer(queue, iterations.indices(part));
    ++number;
    const Index patience = groupThreads > 1 && !areApart ? kGpuPatience : 1;
    return DomainTerms{queue, step, step * std::max<Index>(piece, 1), domains > 1 ? patience : 0};
  };
  if (threads > 0)
    cpus_.emplace(DomainShape{threads, 4 * XMP_QUEUE_TASKS, words}, termsFor(1), workers_.queueBytes());
  for (Member& member : members_) {
    member.pool = areApart ? number : 0;
    for (Index part = 0; part < parts_; ++part)
      member.domains.emplace_back(member.shape, termsFor(member.threads), -1);
  }
}

Index StealAttempt::capacity() const {
  Index least = XMP_RT_FAR;
  for (const Member& member : members_) least = std::min(least, member.shape.capacity);
  return least;
}

/// A pool in a device's memory follows that device's domains.
void StealAttempt::copyPools(bool toDevices) {
  for (size_t pool = 0; link_.kind != Link::Kind::Mapped && pool < pools_.size(); ++pool) {
    const Member& owner = members_[pool];
    const DeviceAddress there = owner.addressOf(owner.domains.size());
    const Interval here = pools_[pool].bytes();
    underWay_.push_back(toDevices ? graph_.upload(owner.number, "tasks", {here, there})
                                  : graph_.download(owner.number, "tasks", {there, here}));
  }
  graph_.wait(std::exchange(underWay_, {}));
}

void StealAttempt::start(Member& member, Execution& execution, const Share& share) {
  Task task = execution.planner.kernelFor(member.number, share);
  if (execution.updates) execution.updates->redirect(member.worker, task);
  // Kernels share a pool as they run, so only its own device lists it.
  task.accesses.push_back(TaskAccess::on(member.number, member.room.address(), member.room.bytes(), true));
  auto& launch = std::get<KernelCall>(task.command);
  launch.grid = {{member.threads, 1}, {member.shape.groups * parts_, 1}};
  launch.domains = member.addressOf(0);
  launch.pool = members_[member.pool].addressOf(member.domains.size());
  if (link_.kind == Link::Kind::Mapped) launch.mappedPool = pointerTo(pools_[0].bytes().begin);
  for (size_t domain = 0; domain < member.domains.size(); ++domain)
    graph_.upload(member.number, "tasks", {member.domains[domain].headBytes(), member.addressOf(domain)});
  task.done = [&member, site = &execution.site](const Timing& timing) {
    member.seconds += member.lastSeconds = timing.end - timing.start;
    member.finished = timing.end;
    Trace::get().add({Trace::deviceTrack(member.number), "loop", site->file, site->line, "launch",
                      ++member.launches, timing.start, timing.end});
  };
  graph_.add(std::move(task));
  for (size_t domain = 0; domain < member.domains.size(); ++domain)
    underWay_.push_back(graph_.download(member.number, "tasks",
                                        {member.addressOf(domain), member.domains[domain].headBytes()}));
}

bool StealAttempt::hasWork(const Member& member) const {
  return member.domains.front().head().busy > 0 || pools_[member.pool].queued(0) > 0;
}

bool StealAttempt::hasOverflowed() const { return std::ranges::any_of(pools_, &TaskPool::hasOverflowed); }

void StealAttempt::runThroughHost(Execution& execution, const Share& share) {
  double seconds = kSecondsBetweenPauses;
  for (Member& member : members_) {
    member.domains.front().head().rounds = 1;
    seconds = std::max(seconds, kLatenciesBetweenPauses * member.device->prepare(*request_.kernel).latency);
  }
  const auto works = [this](const Member& member) { return hasWork(member); };
  while (!hasOverflowed() && std::ranges::any_of(members_, works)) {
    for (Member& member : members_) {
      const auto richest =
          std::ranges::max_element(pools_, {}, [](const TaskPool& each) { return each.queued(0); });
      if (hasWork(member) || richest->queued(0) == 0) continue;
      richest->passHalfTo(pools_[member.pool]);
      ++member.loans;
    }
    for (TaskPool& pool : pools_) pool.reopen();
    copyPools(true);
    for (Member& member : members_) {
      xmp_domain& domain = member.domains.front().head();
      if (!hasWork(member)) continue;
      if (domain.state == XMP_RUNNING && member.launches > 0)
        domain.rounds = std::clamp<Index>(static_cast<Index>(domain.rounds * seconds / member.lastSeconds), 1,
                                          4 * domain.rounds);
      domain.state = XMP_RUNNING;
      start(member, execution, share);
    }
    copyPools(false);
  }
}

bool StealAttempt::run(Execution& execution, const Share& share) {
  if (link_.kind == Link::Kind::ThroughHost) {
    runThroughHost(execution, share);
    return !hasOverflowed();
  }
  copyPools(true);
  for (Member& member : members_) start(member, execution, share);
  const auto compute = [&](int worker) {
    const std::array<Index, 3> seat{cpus_->headBytes().begin, pools_[0].bytes().begin, worker};
    const double started = now();
    execution.invoke(worker, share.tile, seat);
    cpuTimes_[worker] = {started, now()};
  };
  if (cpus_)
    graph_.run({HostTask::Kind::Share, {}, members_.empty() ? nullptr : &execution.site},
               [&] { workers_.cpus->run(static_cast<int>(cpuTimes_.size()), compute); });
  graph_.wait(std::exchange(underWay_, {}));
  copyPools(false);
  return !hasOverflowed();
}

void StealAttempt::account(Call& call) const {
  const auto add = [&](size_t worker, const WorkerName& name, const WorkerTotals& totals) {
    call.workers[name] += totals;
    call.iterations[worker] += totals.iterations;
    call.observation.parts[worker].work += static_cast<double>(totals.iterations + totals.tasks);
  };
  call.stealing = link_.name();
  for (int worker = 0; worker < std::ssize(cpuTimes_); ++worker) {
    const auto [started, finished] = cpuTimes_[worker];
    add(worker, {"cpu", worker, 0}, cpus_->totals({worker, worker + 1}));
    call.observation.parts[worker].seconds = finished - started;
    call.finished[worker] = finished;
    Trace::get().add({worker, "loop", call.site->file, call.site->line, "iterations", call.iterations[worker],
                      started, finished});
  }
  for (const Member& member : members_) {
    const DeviceId id = member.device->device().id;
    for (int part = 0; part < parts_; ++part) {
      WorkerTotals totals = member.domains[part].totals({0, member.shape.groups});
      totals += {0, 0, member.loans, member.loans, member.launches};
      add(member.worker, {nameOf(id.kind), id.index, parts_ > 1 ? part + 1 : 0}, totals);
    }
    call.observation.parts[member.worker].seconds = member.seconds;
    call.finished[member.worker] = member.finished;
  }
}

bool roundsByOrder(const xmp_rt_launch& request) {
  return std::ranges::any_of(std::span(request.reductions, request.kernel->reductions), kRoundsByOrder) ||
         std::ranges::any_of(std::span(request.kernel->update_list, request.kernel->updates), kRoundsByOrder);
}

StealOutcome steal(Workers& workers, const xmp_rt_launch& request, const Workload& workload,
                   FootprintAnalysis& footprints, const Share& whole, Link link,
                   const std::shared_ptr<Call>& call) {
  LoopState& state = *call->state;
  const Team& team = state.balancer.team();
  const bool offloads = team.back().isDevice();
  const int threads = stealingThreads(workers, request, team);
  Residency& residency = workers.memory.residency;
  footprints.setUpdatesAside(true);
  Share share = request.kernel->updates > 0 ? footprints.shareOf(whole.tile) : whole;
  // A memory overwrites only what its own iterations do.
  for (Run& run : share.footprint) run.use = run.written() ? XMP_RT_WRITE : XMP_RT_READ;
  Footprint atHome = share.footprint;
  if (threads == 0) std::erase_if(atHome, [](const Run& run) { return !run.written(); });
  workers.memory.shadows.finish();
  residency.bringHome(atHome);
  residency.graph.releaseHost();
  residency.open(atHome);
  Merge merge(workers, request, offloads ? share.footprint : Footprint());

  // A device cannot allocate, so one whose stack overflows starts again with a larger one.
  while (true) {
    Execution execution(workers, request, workload, footprints, call);
    if (request.kernel->updates > 0) execution.updates.emplace(workers, request, whole.footprint, team);
    for (const Worker& worker : team)
      if (worker.isDevice() && !execution.place(worker.device, share, LaunchPlanner::Holding::Everything))
        return StealOutcome::ArraysUnfit;
    StealAttempt attempt(workers, request, team, link, threads, state.stackCapacity);
    if (!attempt.fits()) return StealOutcome::TasksUnfit;
    for (const Worker& worker : team)
      if (worker.isDevice()) residency.bringTo(worker.device, share.footprint);
    if (!merge.isEmpty()) residency.graph.releaseHost();
    const bool isDone = attempt.run(execution, share);
    residency.markWritten(kHost, share.footprint);
    if (isDone) {
      for (const Worker& worker : team)
        if (worker.isDevice()) merge.takeFrom(worker.device);
      for (int thread = 0; thread < threads; ++thread) execution.combineFrom(thread);
      execution.finish();
      attempt.account(*call);
      return StealOutcome::Done;
    }
    if (!offloads)
      fail(call->site,
           "the calls that this loop has spawned and not yet run do not fit in memory; "
           "XMP_QUEUE_MEMORY allows them {} MB",
           workers.queueBytes() >> 20);
    merge.undo();
    state.stackCapacity = kStackGrowth * attempt.capacity();
  }
}

}  // namespace xmp
