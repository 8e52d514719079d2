#include "exec/launch.h"

#include <sys/mman.h>

#include <cfenv>
#include <cmath>

#include "balance/split.h"
#include "base/clock.h"
#include "base/messages.h"
#include "base/reduction.h"
#include "exec/chunks.h"
#include "exec/general/run.h"
#include "exec/slices/extents.h"
#include "exec/steal/attempt.h"
#include "plan/ghost_phases.h"
#include "plan/interior.h"
#include "plan/work.h"

namespace xmp {
namespace {

constexpr const char* kArraysUnfit =
    "its arrays do not fit in the devices' memory, even a few iterations at a time";

class Launch {
 public:
  Launch(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request, std::shared_ptr<Call> call,
         GeneralRun* general)
      : workers_(workers),
        residency_(workers.memory.residency),
        site_(site),
        request_(request),
        workload_(workloadOf(request)),
        all_{{0, workload_.count()}},
        footprints_(residency_, request_, general != nullptr ? &general->inspection() : nullptr),
        call_(std::move(call)),
        general_(general) {}

  void run() {
    acquireArguments(workers_.memory, request_);
    requirePeriods();
    const bool mayOffload = request_.use_devices != 0 && !isUnrepeatableOnDevices() && suitsDevices();
    usesDevices_ = mayOffload || residency_.isDeviceResident();
    if (usesDevices_ || updatesSmallBlocks()) footprints_.readBounds();
    if (mayOffload && request_.kernel->extents != nullptr) measureExtents();
    if (!steals() && request_.kernel->start_of != nullptr && request_.costs == nullptr) weighRows();
    if (request_.kernel->overlapping != nullptr && footprints_.mayOverlap(whole().footprint))
      request_.kernel = request_.kernel->overlapping;
    const auto attempt = [&](Memories devices) { return steals() ? stealWith(devices) : runWith(devices); };
    if (!mayOffload || !attempt(usableDevices())) attempt(0);
    workers_.memory.shadows.finish();
    workers_.memory.graph.releaseHost();
    for (const auto& [bytes, before] : reached_)
      if (Storage* storage = residency_.find(bytes.begin)) storage->mergeHome(bytes, before.data());
    if (residency_.pool.isWatched && !whole_) residency_.handOver(true);
    if (!whole_ || !usesDevices_) return;
    if (hasOffloaded_)
      for (const Residency::Object& object : footprints_.objectsOf(whole_->footprint))
        if (!mayStayOnDevices(object)) residency_.acquire(object.span, XMP_RT_WRITE);
    residency_.protectAfterLaunch(whole_->footprint, onCpus_);
  }

 private:
  bool steals() const { return request_.kernel->task_words != 0; }
  const Share& whole() {
    if (whole_) return *whole_;
    whole_ = footprints_.shareOf(all_);
    if (usesDevices_) footprints_.confine(*whole_);
    return *whole_;
  }

  void measureExtents() {
    if (std::ranges::all_of(whole().footprint, isBounded)) return;
    for (const auto& [array, bytes] : measuredExtents(workers_, request_)) footprints_.limit(array, bytes);
    whole_.reset();
  }

  /// Whether it updates a block through a pointer, of which each CPU worker could afford a copy.
  bool updatesSmallBlocks() const {
    constexpr Index kLeastBytes = 1 << 16, kBytesPerIteration = 64;
    const Index most = std::max(kLeastBytes, kBytesPerIteration * workload_.count());
    bool hasAny = false;
    for (const xmp_rt_update& update : std::span(request_.kernel->update_list, request_.kernel->updates)) {
      const xmp_rt_memory& array = request_.arrays[update.array];
      if (array.bytes >= 0) continue;
      const Interval block = extentOf(addressesOf(array.data, 0).begin, residency_.lifetimes);
      if (block.empty() || block.size() > most) return false;
      hasAny = true;
    }
    return hasAny && workers_.cpus->workers() > 1;
  }

  void requirePeriods() const {
    if (const int array = misfitArray(request_); array >= 0)
      fail(&site_,
           "a subscript of '{}' wraps by a number that is not that dimension's extent, "
           "or further than its shadow reaches, so no shadow holds its element",
           request_.arrays[array].label->name);
  }

  bool suitsDevices() const {
    if (request_.kernel->opencl == nullptr) {
      // The compiler has warned of it, unless it was told to build no such kernel, which lenders need too.
      if (workers_.settings.fallbackIsError || workers_.executor.hasLenders())
        fallBack("it has no kernel for one");
      return false;
    }
    if (std::fegetround() == FE_TONEAREST) return true;
    fallBack("the program has changed the rounding mode, and devices round to nearest");
    return false;
  }

  /// A device's threads make their updates in any order, which rounding shows.
  bool isUnrepeatableOnDevices() const {
    return workers_.settings.isReproducible &&
           (request_.kernel->adds_in_any_order != 0 || (steals() && roundsByOrder(request_)) ||
            std::ranges::any_of(std::span(request_.kernel->update_list, request_.kernel->updates),
                                kRoundsByOrder));
  }

  bool mayStayOnDevices(const Residency::Object& object) const {
    const Storage* storage = residency_.find(object.span.begin);
    return !object.mayHoldOthers && residency_.lifetimes.mayStayOnDevices(object.span, object.isWhole) &&
           (storage == nullptr || storage->home.kind != Home::Kind::Unruly);
  }

  /// Makes shares follow the count of a sparse matrix's entries.
  void weighRows() {
    constexpr double kEntriesPerRow = 2;  // What a row costs by itself.
    if (residency_.isDeviceResident())
      for (const Run& run : whole().footprint)
        if (run.array == request_.kernel->starts) residency_.acquire(run.bytes, XMP_RT_READ);
    const auto arguments = std::make_shared<Arguments>(request_, all_);
    const auto startOf = [arguments, kernel = request_.kernel](Index row) {
      return static_cast<double>(kernel->start_of(arguments->get(), arguments->indices().begin + row));
    };
    if (startOf(workload_.count()) > startOf(0))
      workload_ = Workload(workload_.count(), [startOf, first = startOf(0)](Index row) {
        return startOf(row) - first + (kEntriesPerRow * static_cast<double>(row));
      });
  }

  void fallBack(const std::string& reason) const {
    if (workers_.settings.fallbackIsError) fail(&site_, "this loop cannot use a device: " + reason);
    warn(&site_, "this loop runs without a device: " + reason);
  }

  Memories usableDevices() const {
    Memories usable = 0;
    for (size_t device = 0; device < workers_.devices.size(); ++device) {
      const std::string& obstacle = workers_.devices[device].prepare(*request_.kernel).obstacle;
      if (obstacle.empty()) usable |= memoryOf(device);
      if (!obstacle.empty()) fallBack(obstacle);
    }
    return usable;
  }

  /// Gives the loop's arrays their storages, and ties the loop to those that write them. False, after a
  /// warning, if it cannot use devices.
  bool cover(LoopState& state) {
    const Footprint& footprint = whole().footprint;
    if (const auto endless = std::ranges::find_if_not(footprint, isBounded); endless != footprint.end()) {
      fallBack(
          fmt::format("the extent of '{0}' is unknown; enclose the loop in 'device replicate ({0}[0:n])'",
                      footprints_.nameOf(endless->array)));
      return false;
    }
    for (const Run& run : footprint) {
      const auto isMet = [&](const auto& each) { return run.written() && run.bytes.overlaps(each.second); };
      if (std::ranges::none_of(workers_.memory.arriving, isMet)) continue;
      fallBack(fmt::format("it writes '{}' around a buffer that MPI is still receiving into",
                           footprints_.nameOf(run.array)));
      return false;
    }
    // Trying again would send every other loop's data home again.
    if (state.unfitBytes != 0 && bytesIn(footprint) >= state.unfitBytes)
      return refuseForRoom(state, kArraysUnfit);
    residency_.cover(footprints_.objectsOf(footprint));
    state.movingBytes = 0;
    for (const Run& run : footprint) {
      DownloadCosts*& writer = residency_.find(run.bytes.begin)->writer;
      if (writer != nullptr) state.balancer.join(static_cast<LoopState*>(writer)->balancer);
      if (run.written()) writer = &state;
      if (writer != nullptr) state.movingBytes += run.bytes.size();
    }
    return hasOffloaded_ = true;
  }

  bool refuseForRoom(LoopState& state, const char* reason) {
    state.unfitBytes = bytesIn(whole().footprint);
    footprints_.setUpdatesAside(false);
    fallBack(reason);
    return false;
  }

  /// Others may write between the elements that a device writes: other nodes in a coarray, and anyone in
  /// memory that is not known to be one object. So of such a stretch, only what the device changes may come
  /// home.
  std::vector<Interval> sharedStretches() {
    std::vector<Interval> stretches;
    for (const Run& run : whole().footprint) {
      if (run.use != XMP_RT_WRITE) continue;
      if (!footprints_.isConfined(run.array)) stretches.push_back(run.bytes);
      for (const Interval shared : workers_.memory.reachedByOthers)
        if (footprints_.isConfined(run.array) && run.bytes.overlaps(shared))
          stretches.push_back(run.bytes.intersect(shared));
    }
    return stretches;
  }

  /// Makes room on the devices that have a share.
  bool place(Execution& execution, const Division& division, bool isChunked) {
    using Holding = LaunchPlanner::Holding;
    if (division.devices.empty()) return true;
    const std::vector<Interval> stretches = sharedStretches();
    Memories placed = 0;
    for (const auto& [device, share] : division.devices) {
      placed |= memoryOf(device);
      if (!(!stretches.empty() ? execution.place(device, whole(), Holding::Everything)
            : isChunked        ? execution.place(device, footprints_.shareOf(all_), Holding::Chunks)
                               : execution.place(device, share, Holding::Share)))
        return false;
    }
    for (const Interval bytes : stretches) {
      residency_.acquire(bytes, XMP_RT_WRITE);
      reached_.emplace_back(bytes, residency_.find(bytes.begin)->snapshotTo(placed, bytes));
    }
    return true;
  }

  double secondsPerByte(const Team& team) const {
    return team.back().isDevice() ? workers_.devices[team.back().device].secondsPerByte() : 0;
  }

  Plan plan(LoopState& state, std::optional<double> ratio) const {
    const Team& team = state.balancer.team();
    if (ratio) return {splitAtRatio(workload_, team, *ratio)};
    return state.balancer.plan({workload_, Iterations(request_).origin(), request_.kernel->grain,
                                request_.schedule == XMP_RT_DYNAMIC,
                                static_cast<double>(state.movingBytes) * secondsPerByte(team), state.shape});
  }

  /// A lender's copies have them. Without them, this rank would seem several times slower in the loop that
  /// first touches an array, and would lose its rows.
  void askForHugePages() {
    constexpr Index kLeastBytes = 4 << 20;
    for (const Run& run : whole().footprint)
      if (const Interval pages = pagesWithin(run.bytes); pages.size() >= kLeastBytes)
        madvise(pointerTo(pages.begin), pages.size(), MADV_HUGEPAGE);
  }

  /// Arrays that are too large for one node must never gather on one, however the balancer would have it.
  /// Returns the ratio, if it has had to fix one.
  std::optional<double> keepSpread(Plan& chosen, const Team& team) {
    constexpr Index kMostEdges = 64;  // A loop over less of the arrays may be over their edges.
    const Index all = residency_.coveredBytes();
    // A device that takes chunks makes room for all of them.
    for (const Worker& worker : team)
      if (worker.isDevice() && residency_.graph.machine.traits[worker.device].memoryBytes < 2 * all)
        chosen.isChunked = false;
    const double most =
        static_cast<double>(workers_.host.memoryBytes) / static_cast<double>(std::max<Index>(all, 1));
    if (most >= 1 || bytesIn(whole().footprint) < all / kMostEdges) return std::nullopt;
    chosen.isChunked = false;
    const Interval onThreads{0, chosen.shares[threadsOf(team)].begin};
    if (workload_.of(onThreads) <= most * workload_.total()) return std::nullopt;
    const double ratio = std::max(guessRatio(team), 1 - most);
    chosen = {splitAtRatio(workload_, team, ratio)};
    return ratio;
  }

  /// False if the loop turns out unable to use the devices.
  bool runWith(Memories devices) {
    const bool leavesOutCpu = devices != 0 && workers_.settings.deviceRatio == 1.0;
    LoopState& state =
        workers_.stateOf(site_, *request_.kernel, workload_.count(), devices | (leavesOutCpu ? 0 : kHost));
    const Team& team = state.balancer.team();
    std::optional<double> ratio = devices != 0 ? workers_.fixedRatio(request_) : std::nullopt;
    if (!ratio &&
        (request_.schedule == XMP_RT_STATIC || request_.has_ratio != 0 || workers_.settings.isReproducible))
      ratio = guessRatio(team);
    const bool isCovered = devices != 0 && (state.isNew || ratio);
    if (isCovered && !cover(state)) return false;
    if (isCovered && state.isNew && workers_.executor.hasLenders()) askForHugePages();
    if (isCovered && state.isNew) state.shape = footprints_.shapeOf(whole(), secondsPerByte(team));
    state.isNew = false;
    if (!ratio && devices != 0 && !state.balancer.isSteadyOnOneDevice()) workers_.calls.catchUp(state);
    Plan chosen = plan(state, ratio);
    if (workers_.executor.hasLenders() && devices != 0 && !ratio) ratio = keepSpread(chosen, team);
    const auto offloads = [&] {
      for (size_t worker = 0; worker < team.size(); ++worker)
        if (team[worker].isDevice() && !chosen.shares[worker].empty()) return true;
      return false;
    };
    if (!isCovered && offloads() && !cover(state)) return false;

    call_->state = &state;
    call_->isAdaptive = !ratio;
    Execution execution(workers_, request_, workload_, footprints_, call_);
    execution.general = general_;
    if (request_.kernel->updates > 0) placeUpdates(execution, chosen);
    // A worker that takes its own chunks must not have to wait for a loop's bounds.
    if (chosen.isChunked && usesDevices_ && footprints_.writesBounds(whole().footprint))
      chosen.isChunked = false;
    Division division = execution.divide(chosen.shares, all_);
    const bool meet =
        division.writesMeet() || (general_ != nullptr && general_->hasAtomics() && division.spansMemories());
    if (meet && general_ != nullptr && ratio) return runInTurns(execution, chosen, state);
    if (meet) {
      if (!ratio) state.balancer.keepInOneMemory();
      chosen = ratio ? inOneMemory(team, *ratio) : plan(state, ratio);
      division = execution.divide(chosen.shares, all_);
    }
    if (!place(execution, division, chosen.isChunked)) return refuseForRoom(state, kArraysUnfit);
    call_->observation.isSettled = chosen.isSettled;
    chosen.isChunked ? runChunked(execution, chosen) : runAroundShadows(execution, chosen, division);
    execution.finish();
    onCpus_ = std::move(division.cpu.footprint);
    return true;
  }

  /// Runs the share of one memory after another's, so that their writes cannot meet.
  bool runInTurns(Execution& execution, const Plan& chosen, LoopState& state) {
    residency_.awaitGhosts();
    const auto only = [&](size_t first, size_t end) {
      std::vector<Interval> shares(chosen.shares.size());
      std::copy_n(&chosen.shares[first], end - first, &shares[first]);
      return shares;
    };
    for (size_t worker = execution.threads; worker < chosen.shares.size(); ++worker) {
      const Division division = execution.divide(only(worker, worker + 1), all_);
      if (place(execution, division, false)) {
        execution.run(division);
        general_->takeChanges();
      } else if (worker == execution.threads) {
        return refuseForRoom(state, kArraysUnfit);
      } else {
        fail(&site_, "this loop's arrays fit in the memory of some of its devices, but not of all");
      }
    }
    Division division = execution.divide(only(0, execution.threads), all_);
    execution.run(division);
    execution.finish();
    onCpus_ = std::move(division.cpu.footprint);
    return true;
  }

  /// As runWith().
  bool stealWith(Memories usable) {
    const Memories devices = worthStealing(workers_, usable);
    const Link link = linkBetween(workers_, devices);
    const bool leavesOutCpu = devices != 0 && (workers_.settings.deviceRatio == 1.0 || !link.admitsCpu());
    LoopState& state =
        workers_.stateOf(site_, *request_.kernel, workload_.count(), devices | (leavesOutCpu ? 0 : kHost));

    if (devices != 0 && !cover(state)) return false;
    call_->state = &state;
    const StealOutcome outcome = steal(workers_, request_, workload_, footprints_, whole(), link, call_);
    return outcome == StealOutcome::Done ||
           refuseForRoom(
               state,
               outcome == StealOutcome::ArraysUnfit
                   ? "its arrays do not fit in the devices' memory"
                   : "the calls that it has spawned and not yet run do not fit in the devices' memory");
  }

  void placeUpdates(Execution& execution, Plan& chosen) {
    const Footprint& footprint = whole().footprint;
    if (workers_.settings.isReproducible && Updates::bytesFor(request_, footprint) < 0) {
      std::ranges::fill(chosen.shares, Interval());
      chosen.shares.front() = all_.iterations;
    }
    if (!chosen.isChunked && std::ranges::count(chosen.shares, false, &Interval::empty) == 1) return;
    execution.updates.emplace(workers_, request_, footprint, execution.team).follow(chosen, footprints_);
    footprints_.setUpdatesAside(true);
  }

  Plan inOneMemory(const Team& team, double ratio) const {
    Plan plan{splitAtRatio(workload_, team, 0)};
    if (ratio < 0.5) return plan;
    plan.shares.assign(team.size(), {});
    plan.shares[threadsOf(team)] = all_.iterations;
    return plan;
  }

  void runChunked(Execution& execution, const Plan& chosen) const {
    workers_.memory.shadows.finish();
    const bool isUneven = request_.schedule == XMP_RT_DYNAMIC && !workload_.hasCosts();
    for (const Interval left :
         runInChunks(execution, chosen, {request_.chunk, request_.kernel->grain, isUneven})) {
      const std::vector<double> equal(execution.threads, 1);
      execution.run(execution.divide(workload_.divide(left, equal), all_));
    }
  }

  void runAroundGhosts(Execution& execution, const Plan& chosen) const {
    std::vector<Interval> awaiting = residency_.inspected->awaiting(workload_.count());
    for (Interval& each : awaiting) each = inSerialOrder(request_, each);
    for (const std::vector<Interval>& shares : phasesAround(chosen.shares, awaiting)) {
      if (!std::ranges::all_of(shares, &Interval::empty)) execution.run(execution.divide(shares, all_));
      residency_.awaitGhosts();
    }
  }

  /// `division` is of all the iterations.
  void runAroundShadows(Execution& execution, const Plan& chosen, const Division& division) const {
    Shadows& shadows = workers_.memory.shadows;
    if (residency_.inspected != nullptr && residency_.inspected->isAwaited() &&
        !execution.planner.usesWindows())
      return runAroundGhosts(execution, chosen);
    // Which iterations run first would depend on when the messages arrive.
    workers_.settings.isReproducible ? shadows.finish() : shadows.poll();
    const std::vector<Tile> tiles = shadows.pending().empty() || execution.planner.usesWindows()
                                        ? std::vector<Tile>()
                                        : peelInterior(footprints_, request_, shadows);
    if (tiles.empty()) shadows.finish();
    if (tiles.size() <= 1) return execution.run(division);
    for (const Tile& tile : tiles) {
      execution.run(execution.divide(chosen.shares, tile));
      shadows.finish();
    }
  }

  Workers& workers_;
  Residency& residency_;
  const xmp_rt_site& site_;
  xmp_rt_launch request_;
  Workload workload_;
  Tile all_;
  FootprintAnalysis footprints_;
  std::shared_ptr<Call> call_;
  GeneralRun* general_;
  std::optional<Share> whole_;
  std::vector<std::pair<Interval, std::vector<char>>> reached_;  ///< With their values before the loop.
  bool usesDevices_ = false;                                     ///< It may run on them, or they hold data.
  bool hasOffloaded_ = false;
  Footprint onCpus_;
};

}  // namespace

void requireShare(const xmp_rt_site* site, const char* what, double share) {
  if (std::isnan(share) || share < 0 || share > 1)
    fail(site, "{} is {}; expected a number from 0 to 1", what, share);
}

void requireValid(const xmp_rt_site* site, const xmp_rt_launch& launch, Index iterations) {
  if (launch.has_ratio != 0) requireShare(site, "this loop's ratio", launch.ratio);
  if (launch.chunk < 1) fail(site, "this loop's chunk is {}; expected at least 1", launch.chunk);
  const Index costs = launch.costs == nullptr ? 0 : iterations;
  for (const double cost : std::span(launch.costs, costs))
    if (!std::isfinite(cost) || cost < 0)
      fail(site, "an iteration's cost is {}; expected a finite number that is not negative", cost);
}

void acquireArguments(Coherence& memory, const xmp_rt_launch& request) {
  const xmp_rt_kernel& kernel = *request.kernel;
  for (int value = 0; value < kernel.values; ++value)
    memory.residency.acquire(bytesOfValue(request, value), XMP_RT_READ);
  for (const xmp_rt_reduction& reduction : std::span(request.reductions, kernel.reductions))
    memory.acquire(addressesOf(reduction.data, bytesOf(reduction)), XMP_RT_WRITE);
}

void launch(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request, GeneralRun* general) {
  workers.chain.run();
  auto call = std::make_shared<Call>(Call{.site = &site, .started = now()});
  if (Iterations(request).count() > 0) Launch(workers, site, request, call, general).run();
  workers.calls.add(std::move(call));
  workers.noteResidency();
}

}  // namespace xmp
