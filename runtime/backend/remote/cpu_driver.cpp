#include "backend/remote/cpu_driver.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>

#include "backend/cpu_pool.h"
#include "balance/chunk_scheduler.h"
#include "balance/split.h"
#include "base/clock.h"
#include "general.h"
#include "graph/remote/batch.h"

namespace xmp {
namespace {

/// Each command has ended when it returns. The device's thread is the first worker.
class CpuDriver : public Driver {
 public:
  CpuDriver(int threads, std::vector<int> cores, std::atomic<bool>& isComputing)
      : pool_(threads), isComputing_(isComputing) {
    if (!cores.empty()) pool_.pin(std::move(cores));
    xmp_rt_updates_meet = threads > 1 ? 1 : 0;
  }

  std::string build(const xmp_rt_kernel& /*kernel*/) override { return ""; }

  ThreadGrid residentGrid(const xmp_rt_kernel& kernel) override {
    // A general kernel's iterations may be uneven, so each worker takes several of its threads in turn.
    constexpr Index kTurns = 8;
    return {{1, 1}, {pool_.workers() * (isGeneral(kernel) && pool_.workers() > 1 ? kTurns : 1), 1}};
  }

  std::string launch(const KernelCall& call) override {
    // Only a general kernel has results left to gather.
    if (call.indices.empty() && (call.earlier == 0 || !isGeneral(*call.kernel))) return "";
    isComputing_ = true;
    fesetmode(&call.terms.modes);
    if (isGeneral(*call.kernel)) {
      runGeneral(call);
    } else {
      clearRecord(call.fields, resultsOf(call));
      call.kernel->task_words != 0 ? runStealing(call) : runAffine(call);
    }
    isComputing_ = false;
    return "";
  }

  std::string transfer(Stream /*stream*/, const Transfer& transfer) override {
    void* const there = pointerTo(transfer.there.flat());
    std::memcpy(transfer.isUpload ? there : transfer.host, transfer.isUpload ? transfer.host : there,
                transfer.bytes);
    return "";
  }

  std::string copy(Stream /*stream*/, std::span<const BlockCopy> blocks) override {
    for (const auto& [from, to, source, target] : blocks)
      for (Index plane = 0; plane < source.planes; ++plane)
        for (Index row = 0; row < source.rows; ++row) {
          const auto line = [&](uintptr_t buffer, const Strided& block) {
            return pointerTo(static_cast<Index>(buffer) + block.begin + (plane * block.planePitch) +
                             (row * block.rowPitch));
          };
          std::memcpy(line(to, target), line(from, source), source.width);
        }
    return "";
  }

  std::string mark(Stream /*stream*/) override { return ""; }
  std::optional<std::string> passMark(Stream /*stream*/) override { return ""; }

  /// Only the pages that are used take memory.
  uintptr_t allocate(Index bytes) override {
    constexpr Index kStagger =
        5 * 256;  // Arrays that start alike in their pages would compete for cache sets.
    void* const pages = mmap(nullptr, bytes + kSlack, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return 0;
    madvise(pages, bytes + kSlack, MADV_HUGEPAGE);
    return addressesOf(pages, 0).begin + (buffers_++ * kStagger % kSlack);
  }
  void free(uintptr_t buffer, Index bytes) override {
    munmap(pointerTo(static_cast<Index>(buffer) / kSlack * kSlack), bytes + kSlack);
  }
  void* allocatePinned(Index /*bytes*/) override { return nullptr; }
  void* allocateMapped(Index /*bytes*/) override { return nullptr; }

 private:
  static constexpr Index kSlack = 4096;

  static bool isGeneral(const xmp_rt_kernel& kernel) { return kernel.footprint == nullptr; }
  static char* resultsOf(const KernelCall& call) {
    return call.fields.empty() ? nullptr : pointerTo(call.pointers[call.kernel->arrays].flat());
  }

  /// Calls `job` with each number below `count`, on whichever worker is free.
  void forEach(Index count, const std::function<void(Index)>& job) {
    std::atomic<Index> next = 0;
    pool_.run(static_cast<int>(std::min<Index>(count, pool_.workers())), [&](int) {
      for (Index number = next++; number < count; number = next++) job(number);
    });
  }

  void runGeneral(const KernelCall& call) {
    const auto form = reinterpret_cast<const xmp_rt_general_kernel*>(call.kernel)->threaded;
    const Index threads = call.grid.threads[0] * call.grid.groupCount();
    forEach(threads, [&](Index thread) {
      form(pointerTo(call.pointers[0].flat()), pointerTo(call.pointers[1].flat()), resultsOf(call),
           call.indices.begin, call.indices.end, call.earlier, thread, threads);
    });
  }

  /// Returns the results' record. `more` are the kernel's last arguments.
  static std::string invoke(const KernelCall& call, Interval indices, std::span<const Index> more = {}) {
    constexpr Index kLine = 64;  // No other worker's record shares its lines.
    const Index bytes = recordBytes(call.fields);
    std::vector<std::max_align_t> room(bytes == 0 ? 0 : (bytes + (2 * kLine)) / sizeof(std::max_align_t) + 1);
    const Index record = addressesOf(room.data(), 0).begin + kLine;
    std::vector<Index> words;
    for (int array = 0; array < call.kernel->arrays; ++array) words.push_back(call.pointers[array].flat());
    for (const ResultField& field : call.fields) words.push_back(record + field.offset);
    words.insert(words.end(), {indices.begin, indices.end});
    words.insert(words.end(), more.begin(), more.end());
    std::vector<const void*> arguments;
    for (const std::string& value : call.values) arguments.push_back(value.data());
    for (const Index& word : words) arguments.push_back(&word);
    call.kernel->cpu(const_cast<void* const*>(arguments.data()));
    return {pointerTo(record), static_cast<size_t>(bytes)};
  }

  static void foldAll(const KernelCall& call, std::span<const std::string> records) {
    for (const std::string& record : records)
      if (!record.empty()) foldRecord(call.fields, resultsOf(call), record.data());
  }

  void runStealing(const KernelCall& call) {
    std::vector<std::string> records(call.grid.groupCount());
    forEach(call.grid.groupCount(), [&](Index group) {
      records[group] = invoke(call, call.indices, std::array{call.domains.flat(), call.pool.flat(), group});
    });
    foldAll(call, records);
  }

  /// The workers divide the iterations as those of the program's own rank would.
  void runAffine(const KernelCall& call) {
    const Index step = call.terms.step;
    const Workload workload(ceilDiv(call.indices.size(), step));
    const Index grain = call.kernel->grain;
    const bool isDynamic = call.terms.division == CpuTerms::Dynamic;
    Balancer& balancer = balancers_
                             .try_emplace({call.kernel, std::bit_width<size_t>(workload.count())},
                                          teamOfThreads(pool_.workers()))
                             .first->second;
    const Plan plan = call.terms.division == CpuTerms::Even ? Plan{splitAtRatio(workload, balancer.team(), 0)}
                                                            : balancer.plan({workload, 0, grain, isDynamic});
    Observation observation{std::vector<Observation::Part>(plan.shares.size()), 0, plan.isSettled};
    std::vector<std::string> records(plan.shares.size());
    const auto compute = [&](size_t worker, Interval share) {
      if (share.empty()) return;
      const double start = now();
      std::string record =
          invoke(call, Interval{share.begin * step, ((share.end - 1) * step) + 1}.shift(call.indices.begin));
      records[worker].empty() ? records[worker].swap(record)
                              : foldRecord(call.fields, records[worker].data(), record.data());
      observation.parts[worker].work += workload.of(share);
      observation.parts[worker].seconds += now() - start;
    };
    int busy = pool_.workers();
    while (plan.shares[busy - 1].empty()) --busy;
    if (plan.isChunked) {
      ChunkScheduler chunks(workload, balancer.team(), plan, {call.terms.chunk, grain, isDynamic});
      std::mutex mutex;
      const auto take = [&](int worker) {
        const std::scoped_lock lock(mutex);
        return chunks.take(worker, now(), observation.parts[worker].seconds);
      };
      pool_.run(busy, [&](int worker) {
        for (Interval chunk = take(worker); !chunk.empty(); chunk = take(worker)) compute(worker, chunk);
      });
      for (const Interval left : chunks.leftovers()) compute(0, left);
    } else {
      pool_.run(busy, [&](int worker) { compute(worker, plan.shares[worker]); });
    }
    foldAll(call, records);
    if (call.terms.division != CpuTerms::Even) balancer.observe(observation);
  }

  CpuPool pool_;
  std::atomic<bool>& isComputing_;
  std::map<std::pair<const xmp_rt_kernel*, size_t>, Balancer> balancers_;  ///< By the bits of a count.
  Index buffers_ = 0;
};

}  // namespace

Device describeCpu(int threads, std::vector<int> cores, Index memoryBytes, std::atomic<bool>& isComputing) {
  return {.id = {DeviceKind::Remote, 0},
          .name = fmt::format("{} CPU worker{}", threads, threads == 1 ? "" : "s"),
          .isCpu = true,
          .memoryBytes = memoryBytes,
          .largestBuffer = memoryBytes,
          .likelySpeed = static_cast<double>(threads),
          .makeDriver = [threads, cores = std::move(cores), &isComputing] {
            return std::make_unique<CpuDriver>(threads, cores, isComputing);
          }};
}

}  // namespace xmp
