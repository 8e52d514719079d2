#include "exec/fusion.h"

#include <utility>

#include "base/clock.h"
#include "base/floating_point.h"
#include "base/reduction.h"
#include "exec/execution.h"
#include "exec/launch.h"

namespace xmp {
namespace {

/// Three blocks fit in a core's second cache.
constexpr Index kBlockBytes = 128L * 1024;
/// A worker's cache holds less between two loops anyway.
constexpr Index kLeastWorkerBytes = 1 << 20;
/// Larger than any variable that the host may read or set between the loops.
constexpr Index kLeastWrittenBytes = 64L * 1024;
constexpr size_t kMostRemembered = 64;

Index bytesWhere(const Footprint& footprint, const std::function<bool(const Run&)>& counts) {
  Index bytes = 0;
  for (const Run& run : footprint) bytes += counts(run) ? run.bytes.size() : 0;
  return bytes;
}

bool meets(const Run& run, const Footprint& others, bool needsWrite) {
  return std::ranges::any_of(others, [&](const Run& other) {
    return (!needsWrite || run.written() || other.written()) && run.bytes.overlaps(other.bytes);
  });
}

/// Two requests of unit step, with their indices in blocks.
class Pair {
 public:
  Pair(Residency& residency, const xmp_rt_launch& first, const xmp_rt_launch& second)
      : requests{&first, &second},
        footprints{FootprintAnalysis(residency, first), FootprintAnalysis(residency, second)},
        indices_(indicesOf(0).hull(indicesOf(1))) {}

  const std::array<const xmp_rt_launch*, 2> requests;
  const std::array<FootprintAnalysis, 2> footprints;
  Index block = 0;

  Index blocks() const { return ceilDiv(indices_.size(), block); }
  Tile tileOf(int loop, Interval blocks) const {
    const Interval own = indicesOf(loop);
    return {Interval{blocks.begin * block, blocks.end * block}
                .shift(indices_.begin)
                .intersect(own)
                .shift(-own.begin)};
  }

  /// Whether the second loop takes by value something that the first writes.
  bool readsValuesEarly() const {
    const Footprint first = footprints[0].shareOf({{0, indicesOf(0).size()}}).footprint;
    const xmp_rt_launch& second = *requests[1];
    for (int value = 0; value < second.kernel->values; ++value)
      if (meets({bytesOfValue(second, value)}, first, true)) return true;
    return false;
  }

  /// Leaves `block` 0 unless fusing is both safe and worth it.
  void chooseBlock(CpuPool& cpus) {
    const Index workers = cpus.workers();
    block = indices_.size();
    const Footprint first = footprintOf(0, {0, 1});
    const Footprint second = footprintOf(1, {0, 1});
    block = 0;
    const auto isPlain = [](const Footprint& each) {
      return std::ranges::all_of(each, isBounded) && !arraysOverlap(each);
    };
    if (!isPlain(first) || !isPlain(second)) return;
    const Index shared = bytesWhere(second, [&](const Run& run) { return meets(run, first, false); });
    const Index all = bytesWhere(first, [](const Run&) { return true; }) +
                      bytesWhere(second, [&](const Run& run) { return !meets(run, first, false); });
    if (all < workers * kLeastWorkerBytes || 4 * shared < all) return;
    // The larger size is for a stencil that reaches further than the smaller.
    for (const Index bytes : {kBlockBytes, 4 * kBlockBytes}) {
      const Index grain = std::max(requests[0]->kernel->grain, requests[1]->kernel->grain);
      block = ceilDiv(ceilDiv(indices_.size(), ceilDiv(all, bytes)), grain) * grain;
      if (blocks() >= 4 * workers && keepsOrder(cpus)) return;
    }
    block = 0;
  }

 private:
  Interval indicesOf(int loop) const { return {requests[loop]->first, requests[loop]->last + 1}; }
  Footprint footprintOf(int loop, Interval blocks) const {
    return footprints[loop].shareOf(tileOf(loop, blocks)).footprint;
  }

  /// Whether each block of the second loop depends on no block of the first but its own and its neighbours.
  bool keepsOrder(CpuPool& cpus) const {
    std::atomic<bool> keeps = true;
    cpus.run(cpus.workers(), [&](int worker) {
      for (Index each = worker; keeps && each < blocks(); each += cpus.workers()) {
        const Footprint own = footprintOf(1, {each, each + 1});
        for (const Interval far : {Interval{-1, each - 1}, Interval{each + 2, blocks() + 1}})
          if (bytesWhere(footprintOf(0, far), [&](const Run& run) { return meets(run, own, true); }) > 0)
            keeps = false;
      }
    });
    return keeps;
  }

  Interval indices_;
};

void acquireAll(Coherence& memory, const xmp_rt_launch& request, const FootprintAnalysis& footprints) {
  for (const Run& run : footprints.shareOf({{0, Iterations(request).count()}}).footprint)
    memory.residency.acquire(run.bytes, run.written() ? XMP_RT_WRITE : XMP_RT_READ);
}

/// All that a request's footprints depend on.
std::string keyOf(const xmp_rt_launch& request) {
  std::string key;
  const auto add = [&](const auto& value) {
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  add(std::array{addressesOf(request.kernel, 0).begin, request.first, request.last});
  for (const xmp_rt_memory& array : std::span(request.arrays, request.kernel->arrays))
    add(addressesOf(array.data, array.bytes));
  for (int value = 0; value < request.kernel->values; ++value)
    key.append(static_cast<const char*>(request.values[value]), request.kernel->value_bytes[value]);
  return key;
}

}  // namespace

Balancer* Fusion::restingBalancer(const xmp_rt_site& site, const xmp_rt_launch& request) const {
  LoopState* state = request.use_devices != 0 && !workers_.fixedRatio(request)
                         ? workers_.sharedStateOf(site, *request.kernel, Iterations(request).count())
                         : nullptr;
  return state != nullptr && state->balancer.restsDevices() ? &state->balancer : nullptr;
}

bool Fusion::isOnCpusOnly(const xmp_rt_site& site, const xmp_rt_launch& request) const {
  return (request.use_devices == 0 || restingBalancer(site, request) != nullptr) && request.step == 1 &&
         request.first <= request.last && request.kernel->updates == 0 && request.kernel->misfit == nullptr;
}

bool Fusion::isWorthHolding(const xmp_rt_site& site, const xmp_rt_launch& request) const {
  const auto isSmall = [](const xmp_rt_memory& array) {
    return array.bytes >= 0 && array.bytes < kLeastWrittenBytes;
  };
  if (!isOnCpusOnly(site, request) ||
      std::ranges::all_of(std::span(request.arrays, request.kernel->arrays), isSmall))
    return false;
  const Footprint footprint = FootprintAnalysis(workers_.memory.residency, request)
                                  .shareOf({{0, Iterations(request).count()}})
                                  .footprint;
  return std::ranges::all_of(footprint, [&](const Run& run) {
    return isBounded(run) && (!run.written() || bytesWhere(footprint, [&](const Run& other) {
                                                  return other.written() && other.array == run.array;
                                                }) >= kLeastWrittenBytes);
  });
}

void Fusion::hold(const xmp_rt_site& site, const xmp_rt_launch& request) {
  acquireArguments(workers_.memory, request);
  held_.emplace(site, request);
}

bool Fusion::runBoth(const KeptLaunch& first, const xmp_rt_site& site, const xmp_rt_launch& second) {
  if (!isOnCpusOnly(site, second)) return false;
  acquireArguments(workers_.memory, second);
  Pair pair(workers_.memory.residency, first.request, second);
  if (pair.readsValuesEarly()) return false;
  const int threads = workers_.cpus->workers();
  if (blocks_.size() == kMostRemembered) blocks_.clear();
  const auto [known, isNew] = blocks_.try_emplace(keyOf(first.request) + keyOf(second));
  if (isNew) pair.chooseBlock(*workers_.cpus);
  pair.block = known->second = isNew ? pair.block : known->second;
  if (pair.block == 0) return false;

  workers_.memory.shadows.finish();
  const Index blocks = pair.blocks();
  std::deque<Workload> workloads;
  std::deque<Execution> executions;
  std::vector<std::shared_ptr<Call>> calls;
  for (int loop = 0; loop < 2; ++loop) {
    const xmp_rt_launch& request = *pair.requests[loop];
    const Workload& work = workloads.emplace_back(Iterations(request).count());
    const xmp_rt_site& own = loop == 0 ? *first.site : site;
    if (Balancer* balancer = restingBalancer(own, request)) balancer->skipCall();
    if (workers_.memory.residency.isDeviceResident())
      acquireAll(workers_.memory, request, pair.footprints[loop]);
    calls.push_back(std::make_shared<Call>(
        Call{&own, &workers_.stateOf(own, *request.kernel, work.count(), kHost), false, now()}));
    executions.emplace_back(workers_, request, work, pair.footprints[loop], calls.back());
  }
  executions[1].reserveResults(blocks);
  const auto run = [&](int loop, int worker, Index block) {
    const Tile tile = pair.tileOf(loop, {block, block + 1});
    if (!tile.iterations.empty()) executions[loop].computeTile(worker, tile, block);
  };
  const auto shareOf = [&](Index worker) {
    return Interval{worker * blocks / threads, (worker + 1) * blocks / threads};
  };
  workers_.cpus->run(threads, [&](int worker) {
    const auto [begin, end] = shareOf(worker);
    for (Index block = begin; block < end; ++block) {
      run(0, worker, block);
      if (block - 1 > begin) run(1, worker, block - 1);
    }
  });
  // A share's first and last blocks have waited for its neighbours.
  workers_.cpus->run(threads, [&](int worker) {
    for (const Index block : {shareOf(worker).begin, shareOf(worker).end - 1}) run(1, worker, block);
  });
  for (Index block = 0; block < blocks; ++block)
    if (!pair.tileOf(1, {block, block + 1}).iterations.empty()) executions[1].combineFrom(block);
  for (auto& call : calls) workers_.calls.add(std::move(call));
  if (workers_.memory.residency.pool.isWatched) workers_.memory.residency.handOver(true);
  workers_.noteResidency();
  return true;
}

void Fusion::launch(const xmp_rt_site& site, xmp_rt_launch request, bool mayWait) {
  const WithoutTraps quiet;
  if (!workers_.offersDevices(site, request)) request.use_devices = 0;
  if (const std::optional<KeptLaunch> first = std::exchange(held_, std::nullopt)) {
    if (runBoth(*first, site, request)) return;
    xmp::launch(workers_, *first->site, first->request);
  }
  mayWait&& isWorthHolding(site, request) ? hold(site, request) : xmp::launch(workers_, site, request);
}

}  // namespace xmp
