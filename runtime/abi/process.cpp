#include "abi/process.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "abi/interposed/interposing.h"
#include "abi/lending.h"
#include "abi/linked.h"
#include "abi/surroundings.h"
#include "base/floating_point.h"
#include "base/messages.h"
#include "base/report/trace.h"
#include "base/threads.h"
#include "comm/departures.h"
#include "comm/vendors.h"
#include "exec/reporting.h"
#include "memory/blocks/blocks.h"
#include "plan/footprint_analysis.h"

namespace xmp {
namespace {

int exitStatus = 0;

/// The loader calls it after all exit handlers, and after the destructors of everything that uses the
/// runtime.
[[gnu::destructor]] void finishProcess() {
  if ((Process::hasStarted() || lending::isAwaited()) && !world::isForked())
    Process::get().finish(exitStatus);
}

/// The first node's hold for all where the nodes must act alike, since mpirun passes no variable to other
/// hosts unasked.
void agreeOn(Settings& settings) {
  std::array<int, XMP_RT_MAX_RANK + 1> numbers{};
  for (const auto& [axis, size] : settings.nodeSizes) numbers.at(axis) = size;
  numbers.back() = settings.isReproducible ? 1 : 0;
  NodeSet::everyone().broadcast(numbers.data(), sizeof numbers, 0);
  settings.isReproducible = numbers.back() != 0;
  settings.nodeSizes.clear();
  for (int axis = 0; axis < XMP_RT_MAX_RANK; ++axis)
    if (numbers[axis] != 0) settings.nodeSizes[axis] = numbers[axis];
}

/// From now on, the job ends with a message if memory runs out.
void explainLackOfMemory(const Collectives& collectives) {
  static const Collectives& progress = collectives;
  static const std::terminate_handler kPrevious = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::bad_alloc&) {
      fail(progress.latest(), "rank {} is out of memory{}", world::rank(),
           progress.latest() != nullptr ? ", in or after this directive" : "");
    } catch (...) {
      kPrevious();
    }
    kPrevious();
  });
}

}  // namespace

Process::Process(MPI_Comm nodes) {
  hasStarted_ = true;
  workers.memory.residency.pool.isWatched = interposed::isProgramWatching;
  workers.onDevicesStarted = [this] { interposed::startProtecting(workers); };
  const std::optional<LendingJob> job = lending::start(nodes, &xmp_rt_calls_init_thread != nullptr);
  world::start(job ? MPI_COMM_SELF : nodes);
  departures::start([this] {
    workers.memory.gate.giveWay();
    return collectives.latest();
  });
  explainLackOfMemory(collectives);
  settings = readSettings();
  if (world::rank() == 0)
    for (const std::string& name : settings.unknownNames) warn(nullptr, name + " is not a known setting");
  if (settings.verbose) describeSurroundings();
  lending::requirePossible(settings);
  agreeOn(settings);
  workers.host = job ? job->host : shareHost(world::communicator());
  if (&xmp_rt_is_one_sided != nullptr && world::size() > 1) collectives.regions.emplace();
  if (&xmp_rt_is_checked != nullptr) checker.emplace(workers, executing);
  if (checker) settings.protectsPages = false;
  // The first node writes the file, so it decides. The nodes' times count from a moment that they share.
  std::array wanted{!settings.tracePath.empty(), settings.reportTable || !settings.reportPath.empty()};
  NodeSet::everyone().broadcast(wanted.data(), sizeof wanted, 0);
  const bool traces = wanted[0];
  workers.isReported = wanted[1];
  if (traces) NodeSet::everyone().barrier();
  if (traces) Trace::get().begin(now());
  if (world::rank() == 0) settleOutputPaths(settings);
  prepareForExit();
  prepareForFork();
  blocks::mayOvercommit = job.has_value();
  if (job) workers.executor.borrow(*job, settings);
}

Process& Process::start(MPI_Comm nodes) {
  const InsideRuntime inside;
  static auto& process = *new Process(nodes);  // Outlives the program's exit handlers.
  ready_ = &process;
  return process;
}

void Process::prepareForExit() {
  // `exit` destroys a thread's own objects before it calls any of the program's exit handlers.
  static thread_local const std::shared_ptr<void> kBeforeHandlers(nullptr, [this](void*) {
    // The checker compares the ranks' places itself, and names both.
    if (!checker) departures::beginExit();
    workers.beginExit();
    if (world::isForked() || (workers.memory.gate.isAtWork() && !workers.settleForExit())) return;
    workers.forHostCode({}, [this] { workers.memory.residency.handOver(true); });
    workers.waitForLoops();
  });
  on_exit([](int status, void*) { exitStatus = status; }, nullptr);
  exitAfterLastThread();
}

void Process::prepareForFork() {
  pthread_atfork(
      [] {
        if (!thisThread.isRuntimes) get().workers.beforeFork(isMainThread());
        get().images.sharedPages.beforeFork();
      },
      [] {
        get().images.sharedPages.inParentOfFork();
        if (!thisThread.isRuntimes) get().workers.inParentOfFork();
      },
      [] {
        interposed::protecting = nullptr;
        if (!thisThread.isRuntimes) get().workers.inChildOfFork();
        get().images.sharedPages.inChildOfFork();
      });
}

Process& Process::at(const xmp_rt_site* site) {
  const bool isEarly = !hasStarted_ && &xmp_rt_calls_xmp_init != nullptr;
  Process& process = get();
  if (isEarly) fail(site, "this program calls xmp_init, so no directive may run before that");
  if (std::this_thread::get_id() != process.mainThread_)
    fail(site, "only the program's main thread may run a directive");
  process.collectives.reach(site);
  return process;
}

Workers* Process::mainWorkers() {
  if (!hasStarted_) return nullptr;
  Process& process = get();
  return std::this_thread::get_id() == process.mainThread_ ? &process.workers : nullptr;
}

const xmp_rt_site* Process::siteAt(const char* file, int line) {
  if (file == nullptr) return nullptr;
  return &at(nullptr).calls_.try_emplace({file, line}, xmp_rt_site{file, line}).first->second;
}

bool Process::mayRunSlices(const xmp_rt_launch& launch, bool hasTests) {
  return !(checker && checker->takesLaunch()) && misfitArray(launch) < 0 &&
         (!hasTests || arrayNotHeld(launch, workers.memory) < 0);
}

void Process::finish(int status) {
  const WithoutTraps quiet;
  const bool isSettled = workers.settleForExit();
  // Otherwise the nodes may have stopped at different places, and what is under way may never arrive.
  const bool isOrderly = isSettled && status == 0 && mainWorkers() != nullptr;
  if (isOrderly) {
    workers.wait();
    collectives.asyncs.finishAll();
  }
  if (isSettled) workers.finish(isOrderly);
  // Images may outlive each other.
  if (checker && isOrderly && &xmp_rt_has_signals == nullptr) checker->finish();
  collectives.yieldExposed();
  departures::leave(status == 0, [&] {
    if (status != 0)
      failWithStatus(collectives.latest(),
                     fmt::format("rank {} has exited with status {}{}, while others go on", world::rank(),
                                 status, collectives.latest() != nullptr ? " after this directive" : ""),
                     status % 256 != 0 ? status : 1);
    if (&xmp_rt_has_signals != nullptr) images.signals.stop();
  });
  world::failAlone();
  if (collectives.regions) collectives.regions->window.close();
  images.closeWindows();
  writeReport(workers, profiled);
  if (Trace::get().isOn()) writeTrace(settings.tracePath);
  MPI_Comm together = workers.executor.hasLenders() ? MPI_COMM_WORLD : world::exitCommunicator();
  workers.executor.dismissLenders();
  vendors::finalize(together);
}

}  // namespace xmp
