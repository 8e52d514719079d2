#include "api/process.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "api/linked.h"
#include "api/reporting.h"
#include "comm/departures.h"
#include "comm/shared_pages.h"
#include "comm/world.h"
#include "core/floating_point.h"
#include "core/messages.h"
#include "core/threads.h"
#include "report/trace.h"

namespace xmp {
namespace {

int exitStatus = 0;

/// The loader calls it after all exit handlers, and after the destructors of everything that uses the
/// runtime.
[[gnu::destructor]] void finishProcess() {
  if (Process::hasStarted() && !world::isForked()) Process::get().finish(exitStatus);
}

Settings readSettings() {
  std::map<std::string, std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (const char* equals = std::strchr(*entry, '='))
      environment[std::string(*entry, equals - *entry)] = equals + 1;
  try {
    return parseSettings(environment);
  } catch (const BadSetting& bad) {
    fail(nullptr, bad.what());
  }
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

}  // namespace

Process::Process(MPI_Comm nodes) {
  hasStarted_ = true;
  world::start(nodes, &xmp_rt_calls_init_thread != nullptr);
  NodeSet::everyone().communicator();
  progress_.watch(workers_.gate);
  settings_ = readSettings();
  if (world::rank() == 0)
    for (const std::string& name : settings_.unknownNames) warn(nullptr, name + " is not a known setting");
  agreeOn(settings_);
  host_ = shareHost();
  if (&xmp_rt_is_one_sided != nullptr && world::size() > 1) regions.emplace();
  if (&xmp_rt_is_checked != nullptr) checker.emplace(workers_, executing);
  // The first node writes the file, so it decides. The nodes' times count from a moment that they share.
  bool traces = !settings_.tracePath.empty();
  NodeSet::everyone().broadcast(&traces, sizeof traces, 0);
  if (traces) NodeSet::everyone().barrier();
  if (traces) Trace::get().begin(now());
  if (world::rank() == 0) settleOutputPaths(settings_);
  // `exit` destroys a thread's own objects before it calls any of the program's exit handlers.
  static thread_local const std::shared_ptr<void> kBeforeHandlers(nullptr, [this](void*) {
    // The checker compares the ranks' places itself, and names both.
    if (!checker) departures::beginExit();
    if (world::isForked() || (workers_.gate.isAtWork() && !workers_.settleForExit())) return;
    workers_.residency.acquireUnreplicated(true);
    workers_.ledger.waitForAll();
  });
  on_exit([](int status, void*) { exitStatus = status; }, nullptr);
  exitAfterLastThread();
  pthread_atfork(
      [] {
        if (Workers* workers = announced()) workers->beforeFork();
        copySharedPages();
      },
      dropCopiedPages,
      [] {
        get().workers_.inChildOfFork();
        takeCopiedPages();
      });
  // A daemon that cannot be reached should end the run now, and not after its input has been read.
  if (!settings_.remoteDevices.empty()) workers_.start(host_);
}

Process& Process::get(MPI_Comm nodes) {
  static auto& process = *new Process(nodes);  // Outlives the program's exit handlers.
  return process;
}

Process& Process::at(const xmp_rt_site* site) {
  const bool isEarly = !hasStarted_ && &xmp_rt_calls_xmp_init != nullptr;
  Process& process = get();
  if (isEarly) fail(site, "this program calls xmp_init, so no directive may run before that");
  if (std::this_thread::get_id() != process.mainThread_)
    fail(site, "only the program's main thread may run a directive");
  process.progress_.reach(site);
  return process;
}

Workers* Process::announced() {
  if (!hasStarted_) return nullptr;
  Process& process = get();
  return std::this_thread::get_id() == process.mainThread_ ? &process.workers_ : nullptr;
}

Workers& Process::workers() {
  workers_.start(host_);
  return workers_;
}

CpuPool& Process::cpus() {
  if (workers_.cpus) return *workers_.cpus;
  static auto& pool = *new CpuPool(settings_.cpuWorkers.value_or(host_.cores));
  return pool;
}

void Process::meet(const xmp_rt_site* site, const NodeSet& nodes, const char* routine, size_t arguments) {
  if (nodes.size() > 1 && world::isForked())
    fail(site, "a child of 'fork' cannot communicate with other nodes");
  progress_.reach(site);
  if (checker) checker->meet(site, routine != nullptr ? routine : placeOf(site), arguments, nodes);
  // A routine may go on to block in MPI.
  if (routine != nullptr) nodes.barrier();
}

void Process::communicate(const xmp_rt_memory& item, xmp_rt_use use, bool sends) {
  workers_.shadows.finish();
  yieldExposed();
  workers_.useOnHost(addressesOf(item.data, item.bytes), use);
  if (sends && item.label != nullptr) workers_.traffic[item.label].mpi += item.bytes;
}

void Process::run(const std::shared_ptr<Exchange>& exchange, const xmp_rt_label* label,
                  std::vector<Interval> memory, Index async) {
  const std::lock_guard working(workers_.gate);
  const auto own = async == XMP_RT_ABSENT ? nullptr : std::make_shared<std::vector<char>>();
  const Index sent = exchange->start(workers_.residency, own ? *own : room_);
  if (label != nullptr && sent != 0) workers_.traffic[label].mpi += sent;
  asyncs.add(async, {[exchange] { return exchange->hasArrived(); },
                     [this, exchange, own] { exchange->finish(workers_.residency); }, std::move(memory)});
}

void Process::yieldExposed() {
  if (xmp_rt_abroad == 0) return;
  for (const Interval bytes : workers_.reachedByOthers) workers_.useOnHost(bytes, XMP_RT_WRITE);
  if (regions)
    for (const Interval bytes : regions->exposed()) workers_.useOnHost(bytes, XMP_RT_WRITE);
}

void Process::endSegment() {
  yieldExposed();
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (Window* window : coarrayWindows) window->synchronise();
}

const xmp_rt_site* Process::siteAt(const char* file, int line) {
  return &calls_.try_emplace({file, line}, xmp_rt_site{file, line}).first->second;
}

void Process::finish(int status) {
  const WithoutTraps quiet;
  const bool isSettled = workers_.settleForExit();
  if (isSettled) workers_.ledger.waitForAll();
  // Otherwise the nodes may have stopped at different places, and what is under way may never arrive.
  const bool isOrderly = isSettled && status == 0 && announced() != nullptr;
  if (isOrderly) {
    workers_.wait();
    asyncs.finishAll();
  }
  // Images may outlive each other.
  if (checker && isOrderly && &xmp_rt_has_signals == nullptr) checker->finish();
  yieldExposed();
  progress_.leave(status, [this] {
    if (&xmp_rt_has_signals != nullptr) signals.stop();
  });
  if (regions) regions->window.close();
  for (Window* window : coarrayWindows) window->close();
  writeReport(workers_, profiled);
  if (Trace::get().isOn()) writeTrace(settings_.tracePath);
  world::stop();
}

}  // namespace xmp
