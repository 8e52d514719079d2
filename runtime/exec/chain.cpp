#include "exec/chain.h"

#include <sys/uio.h>
#include <unistd.h>

#include <numeric>
#include <utility>

#include "base/floating_point.h"
#include "base/report/trace.h"
#include "exec/launch.h"
#include "memory/blocks/blocks.h"
#include "plan/footprint_analysis.h"
#include "plan/results.h"
#include "plan/skewing.h"

namespace xmp {
namespace {

using ModeBytes = std::array<char, sizeof(femode_t)>;

constexpr size_t kMostHeld = 32;
constexpr int kSparse = 2;  ///< As xmp_rt_kernel::streams.
/// What a launch only reads is copied, if it is no larger. The host may then change it.
constexpr Index kMostCopiedBytes = 256;

/// Counts a byte once, however many runs hold it.
Index distinctBytesIn(Footprint footprint) {
  for (Run& run : footprint) run = {run.bytes};
  return bytesIn(merged(std::move(footprint)));
}

/// The bytes that several of the footprints hold. Only those gain from staying in the cache.
Index reusedBytesIn(const std::vector<Footprint>& footprints) {
  std::vector<std::pair<Index, int>> edges;
  for (const Footprint& footprint : footprints) {
    std::vector<Interval> own;
    for (const Run& run : footprint) own.push_back(run.bytes);
    coalesce(own, 0);
    for (const Interval bytes : own) edges.insert(edges.end(), {{bytes.begin, 1}, {bytes.end, -1}});
  }
  std::ranges::sort(edges);
  Index reused = 0;
  int users = 0;
  for (size_t at = 0; at + 1 < edges.size(); ++at) {
    users += edges[at].second;
    if (users > 1) reused += edges[at + 1].first - edges[at].first;
  }
  return reused;
}

/// A footprint is only a bound, so its bytes may not even be mapped.
bool isReadable(Interval bytes) {
  std::array<char, kMostCopiedBytes> copy{};
  const iovec to{copy.data(), static_cast<size_t>(bytes.size())};
  const iovec from{pointerTo(bytes.begin), to.iov_len};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == bytes.size();
}

/// What one worker has made of a chain.
struct ChainOutcome {
  std::vector<Interval> trapezoid;
  std::vector<double> seconds;                        ///< By launch.
  std::deque<std::vector<std::max_align_t>> results;  ///< Of the last launch's tiles.
};

void runTile(const KeptLaunch& launch, ChainTile tile, int worker, ChainOutcome& outcome) {
  const xmp_rt_launch& request = launch.request;
  std::vector<void*> partials;
  if (request.kernel->reductions > 0) {
    void* record =
        outcome.results.emplace_back(ceilDiv(recordBytes(request), sizeof(std::max_align_t))).data();
    for (int reduction = 0; reduction < request.kernel->reductions; ++reduction)
      partials.push_back(static_cast<char*>(record) + resultOffset(request, reduction));
  }
  const double start = now();
  request.kernel->cpu(Arguments(request, {tile.iterations}, std::move(partials)).get());
  const double end = now();
  outcome.seconds[tile.loop] += end - start;
  Trace::get().add({worker, "loop", launch.site->file, launch.site->line, "iterations",
                    tile.iterations.size(), start, end});
}

/// Runs what the trapezoids have left of one launch. Each worker takes an equal part of the gaps, laid end to
/// end.
void runGaps(CpuPool& cpus, const KeptLaunch& launch, size_t number, std::vector<ChainOutcome>& outcomes) {
  std::vector<Interval> done;
  Index left = Iterations(launch.request).count();
  for (const ChainOutcome& outcome : outcomes) left -= done.emplace_back(outcome.trapezoid[number]).size();
  if (left == 0) return;
  const std::vector<Interval> gaps = subtract({0, Iterations(launch.request).count()}, done);
  const int threads = cpus.workers();
  cpus.run(threads, [&](int worker) {
    Interval own{left * worker / threads, left * (worker + 1) / threads};
    for (const Interval gap : gaps) {
      if (const Interval part = own.shift(gap.begin).intersect(gap); !part.empty())
        runTile(launch, {number, part}, worker, outcomes[worker]);
      own = own.shift(-gap.size());
    }
  });
}

}  // namespace

Chain::Chain(Workers& workers) : workers_(workers) {
  workers.memory.residency.runHeld = [this] { run(); };
}

const Chain::Caches& Chain::caches() {
  constexpr Index kLeastNear = 256 << 10;
  constexpr Index kMostFar = 8 << 20;
  if (caches_) return *caches_;
  if (const std::optional<long> given = workers_.settings.cacheKilobytes)
    return caches_.emplace(*given << 10, *given << 14);
  const Index near = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), kLeastNear);
  const Index own = sysconf(_SC_LEVEL3_CACHE_SIZE) / std::max(workers_.host.hostCores, 1);
  return caches_.emplace(near, near + std::clamp<Index>(own / 2, 0, kMostFar));
}

Balancer* Chain::restingBalancer(const xmp_rt_site& site, const xmp_rt_launch& request) const {
  LoopState* state = request.use_devices != 0 && !workers_.fixedRatio(request)
                         ? workers_.sharedStateOf(site, *request.kernel, Iterations(request).count())
                         : nullptr;
  return state != nullptr && state->balancer.restsDevices() ? &state->balancer : nullptr;
}

bool Chain::isOnCpusOnly(const xmp_rt_site& site, const xmp_rt_launch& request) const {
  return (request.use_devices == 0 || restingBalancer(site, request) != nullptr) &&
         Iterations(request).count() > 0 && request.kernel->updates == 0 && misfitArray(request) < 0 &&
         request.schedule == XMP_RT_UNSCHEDULED && request.costs == nullptr;
}

/// Other threads, signals' handlers, streams and other nodes acquire nothing.
bool Chain::mayBegin(const xmp_rt_launch& request) {
  const Residency& residency = workers_.memory.residency;
  if (caches().near == 0 || residency.pool.isWatched || !residency.exposed.empty() ||
      !residency.lent.empty() || workers_.hasLeftDevices())
    return false;
  Patience& patience = patience_[request.kernel];
  return ++patience.skipped > patience.toSkip;
}

bool Chain::isAcquired(Interval span, bool isWhole) const {
  const Lifetimes& lifetimes = workers_.memory.residency.lifetimes;
  // A pointer's footprint may reach past a scalar.
  const Interval variable = isWhole ? Interval() : blocks::staticAround(span.begin);
  return lifetimes.mayStayOnDevices(variable.empty() ? span : variable.intersect(span), isWhole);
}

/// Each loop lags about an iteration behind the one before, and all between the first and the last must stay
/// in the cache.
bool Chain::isFull() {
  constexpr Index kLeastDepth = 4;
  const Index bytes = distinctBytesIn(workers_.memory.residency.held);
  const Index room = bytes > caches().far * workers_.cpus->workers() ? caches().far : caches().near;
  const Index depth = std::max(room / ceilDiv(bytes, mostIterations_), kLeastDepth);
  return held_.size() == kMostHeld || std::ssize(held_) >= depth;
}

bool Chain::add(const xmp_rt_site& site, const xmp_rt_launch& request, bool mayWait) {
  Coherence& memory = workers_.memory;
  Residency& residency = memory.residency;
  if (request.kernel->streams == 0 || (held_.empty() && (!mayWait || request.kernel->streams == kSparse)) ||
      residency.inspected != nullptr || !isOnCpusOnly(site, request))
    return false;
  femode_t modes{};
  fegetmode(&modes);
  if (std::bit_cast<ModeBytes>(modes) != std::bit_cast<ModeBytes>(modes_)) run();
  modes_ = modes;
  acquireArguments(memory, request);
  FootprintAnalysis footprints(residency, request);
  footprints.coarsen();
  const Footprint footprint = footprints.shareOf({{0, Iterations(request).count()}}).footprint;
  if (!std::ranges::all_of(footprint, isBounded) || arraysOverlap(footprint)) return false;

  std::vector<Interval> copied(request.kernel->arrays);
  const std::vector<Residency::Object> objects = footprints.objectsOf(footprint);
  for (int array = 0; array < std::ssize(objects) && mayWait; ++array) {
    const auto& [span, label, isWhole, mayHoldOthers] = objects[array];
    if (span.empty() || isAcquired(span, isWhole)) continue;
    const auto isWritten = [&](const Run& run) { return run.array == array && run.written(); };
    mayWait = span.size() <= kMostCopiedBytes && std::ranges::none_of(footprint, isWritten) &&
              (request.arrays[array].bytes >= 0 || isReadable(span));
    if (mayWait) memory.acquire(copied[array] = span, XMP_RT_READ);
  }
  const Index bytes = distinctBytesIn(footprint);
  if (held_.empty() && (!mayWait || bytes < caches().near * workers_.cpus->workers() || !mayBegin(request)))
    return false;

  memory.shadows.finish();
  if (Balancer* balancer = restingBalancer(site, request)) balancer->skipCall();
  // The earlier launches have acquired what they use, and need not run for this one.
  Footprint earlier = std::exchange(residency.held, {});
  if (residency.isDeviceResident() || residency.protection.isAnyLowered())
    for (const Run& run : footprint) residency.acquire(run.bytes, run.written() ? XMP_RT_WRITE : XMP_RT_READ);
  for (const Run& run : footprint)
    if (copied[run.array].empty())
      earlier.push_back({run.bytes, 0, run.written() ? XMP_RT_WRITE : XMP_RT_READ});
  residency.held = merged(std::move(earlier));

  KeptLaunch& kept = held_.emplace_back(site, request);
  for (int array = 0; array < std::ssize(copied); ++array)
    if (!copied[array].empty()) kept.copyArray(array, copied[array]);
  if (held_.size() == 1 || bytes > mostBytes_)
    std::tie(mostBytes_, mostIterations_) = std::pair(bytes, Iterations(request).count());
  mayWait && !isFull() ? workers_.noteResidency() : run();
  return true;
}

void Chain::run() {
  constexpr int kMostSkipped = 64, kMostSkippedAfterWaste = 1 << 14;
  constexpr double kLeastBusy = 0.4;
  if (held_.empty()) return;
  const std::lock_guard working(workers_.memory.gate);
  const WithoutTraps quiet;
  const std::deque<KeptLaunch> launches = std::exchange(held_, {});
  workers_.memory.residency.held.clear();
  femode_t modes{};
  fegetmode(&modes);
  fesetmode(&modes_);
  Patience& patience = patience_[launches.front().request.kernel];
  // A loop that uses few of its footprint's bytes is done before its tiles are planned.
  const bool wasBusy = runAll(launches) > kLeastBusy;
  patience = {0, launches.size() == 1 ? std::min((2 * patience.toSkip) + 1, kMostSkipped)
                 : wasBusy            ? 0
                                      : std::min((8 * patience.toSkip) + 1, kMostSkippedAfterWaste)};
  fesetmode(&modes);
  workers_.noteResidency();
}

double Chain::runAll(const std::deque<KeptLaunch>& launches) {
  const double started = now();
  CpuPool& cpus = *workers_.cpus;
  const int threads = cpus.workers();
  std::deque<FootprintAnalysis> footprints;
  std::vector<ChainedLoop> loops;
  // Many loops have more tiles to plan, and less to gain from the inner cache.
  const Index tileBytes = launches.size() > 3 ? caches().near : caches().near / 2;
  std::vector<Footprint> wholes;
  for (const KeptLaunch& launch : launches) {
    FootprintAnalysis& own = footprints.emplace_back(workers_.memory.residency, launch.request);
    own.coarsen();
    wholes.push_back(own.shareOf({{0, Iterations(launch.request).count()}}).footprint);
  }
  const Index bytes = std::max<Index>(reusedBytesIn(wholes), 1);
  Index streamed = 0;
  for (size_t number = 0; number < launches.size(); ++number) {
    const FootprintAnalysis& own = footprints[number];
    const Index count = Iterations(launches[number].request).count();
    const Index grain = launches[number].request.kernel->grain;
    const Index used = bytesIn(wholes[number]);
    streamed += used;
    // A loop over an edge would hold the others up if it kept their pace.
    const Index waves = 4 * used < caches().near ? 1 : ceilDiv(bytes, tileBytes);
    loops.push_back({count, ceilDiv(count, waves * grain) * grain,
                     [&own](Interval iterations) { return own.shareOf({iterations}).footprint; }});
  }
  // Where the outer cache holds all the data, only timing tells whether tiles repay their planning.
  const bool isInDoubt = bytes <= caches().far * threads && launches.size() > 1 &&
                         !workers_.settings.isReproducible && !workers_.settings.cacheKilobytes;
  Contest* contest = isInDoubt ? &contests_[launches.front().request.kernel] : nullptr;
  const bool isTiled = contest != nullptr ? contest->next() == Contest::Challenger : launches.size() > 1;

  std::vector<ChainOutcome> outcomes(
      threads, {std::vector<Interval>(loops.size()), std::vector<double>(loops.size()), {}});
  if (isTiled)
    cpus.run(threads, [&](int worker) {
      ChainOutcome& own = outcomes[worker];
      own.trapezoid = trapezoidOf(loops, worker, threads);
      for (const ChainTile& tile : wavesThrough(loops, own.trapezoid))
        runTile(launches[tile.loop], tile, worker, own);
    });
  for (size_t number = 0; number < loops.size(); ++number) runGaps(cpus, launches[number], number, outcomes);
  if (contest != nullptr)
    contest->observe(isTiled ? Contest::Challenger : Contest::Incumbent, static_cast<double>(streamed),
                     now() - started);

  std::vector<double> seconds(loops.size());
  for (const ChainOutcome& outcome : outcomes) {
    std::ranges::transform(seconds, outcome.seconds, seconds.begin(), std::plus());
    for (const std::vector<std::max_align_t>& record : outcome.results)
      combineRecord(launches.back().request, record.data());
  }
  const double scale = (now() - started) / std::max(std::reduce(seconds.begin(), seconds.end()), 1e-9);
  for (size_t number = 0; number < loops.size(); ++number) {
    const KeptLaunch& launch = launches[number];
    // The next run's history needs to know of the loop.
    workers_.stateOf(*launch.site, *launch.request.kernel, loops[number].count, kHost);
    workers_.calls.addOnCpus(workers_.calls.totalsOf(*launch.site), loops[number].count,
                             scale * seconds[number]);
  }
  // No core streams so fast, so the loops have used few of their footprints' bytes.
  constexpr double kMostBytesPerSecond = 300e9;
  const double busy = std::reduce(seconds.begin(), seconds.end());
  return static_cast<double>(streamed) > kMostBytesPerSecond * busy ? 0 : 1 / (scale * threads);
}

}  // namespace xmp
