// Which blocks are allocated. A small one costs a store when it is allocated and another when it is freed.
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include "base/inside_runtime.h"
#include "memory/blocks/blocks.h"

// The linker defines these.
extern const char imageStart[] asm("__ehdr_start") __attribute__((visibility("hidden")));
extern const char imageEnd[] asm("_end") __attribute__((visibility("hidden")));

namespace xmp::blocks {
namespace {

/// There is a mark for each granule of addresses. It is 0 unless a block starts there, and then it is the
/// block's size in words, or kLarge.
using Mark = std::atomic<unsigned char>;
constexpr Index kGranule = 16;
constexpr Index kWord = 8;
constexpr unsigned char kLarge = 255;
/// The marks of a region are mapped when it gets its first block.
constexpr Index kRegion = Index{1} << 28;
constinit std::array<std::atomic<Mark*>, (Index{1} << 47) / kRegion> regions{};

/// A signal's handler that faulted while this is held would wait for itself.
class LargeMutex {
 public:
  void lock() {
    InsideRuntime::enter();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    InsideRuntime::leave();
  }

 private:
  std::mutex mutex_;
};
constinit LargeMutex largeMutex;
/// The map's own nodes are small, so allocating them takes no lock.
Ends& largeBlocks() {
  static auto& ends = *new Ends;  // Outlives the program's exit handlers.
  return ends;
}

/// Blocks that have some property, by their starts. The same mutex guards them. Most that lack it need no
/// lock to tell.
class BlockSet {
 public:
  void insert(Index begin) {
    const std::lock_guard lock(largeMutex);
    if (begins_ == nullptr) begins_ = new std::set<Index>;
    if (begins_->insert(begin).second) ++countFor(begin);
  }
  bool contains(Index begin) {
    if (countFor(begin).load(std::memory_order_relaxed) == 0) return false;
    const std::lock_guard lock(largeMutex);
    return begins_->contains(begin);
  }
  bool erase(Index begin) {
    if (!contains(begin)) return false;
    // Freeing the node leads here again.
    std::set<Index>::node_type node;
    const std::lock_guard lock(largeMutex);
    node = begins_->extract(begin);
    if (node) --countFor(begin);
    return !node.empty();
  }

 private:
  std::atomic<int>& countFor(Index begin) {
    return counts_[static_cast<size_t>(begin) * 0x9e3779b97f4a7c15U >> 50];
  }

  std::array<std::atomic<int>, 1 << 14> counts_{};
  std::set<Index>* begins_ = nullptr;
};
constinit BlockSet watched, withOwnPages, ofRuntime;

[[gnu::constructor]] void holdAcrossFork() {
  const auto unlock = [] { largeMutex.unlock(); };
  pthread_atfork([] { largeMutex.lock(); }, unlock, unlock);
}

/// Null if its region has no marks.
Mark* markAt(Index address) {
  const size_t region = static_cast<size_t>(address) / kRegion;
  Mark* marks = region < regions.size() ? regions[region].load(std::memory_order_acquire) : nullptr;
  return marks != nullptr ? marks + (address % kRegion / kGranule) : nullptr;
}

[[gnu::noinline]] Mark* makeMarkAt(Index address) {
  constexpr size_t kBytes = kRegion / kGranule;
  const size_t region = static_cast<size_t>(address) / kRegion;
  if (region >= regions.size()) return nullptr;
  void* marks =
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (marks == MAP_FAILED) return nullptr;
  madvise(marks, kBytes, MADV_NOHUGEPAGE);
  if (Mark* none = nullptr; !regions[region].compare_exchange_strong(none, static_cast<Mark*>(marks)))
    munmap(marks, kBytes);
  return markAt(address);
}

[[gnu::tls_model("initial-exec")]] constinit thread_local int unnotedDepth = 0;

}  // namespace

Unnoted::Unnoted() { ++unnotedDepth; }
Unnoted::~Unnoted() { --unnotedDepth; }

void note(Interval block) {
  if (!isActive() || unnotedDepth > 0 || block.begin % kGranule != 0) return;
  Mark* mark = markAt(block.begin);
  if (mark == nullptr) mark = makeMarkAt(block.begin);
  if (mark == nullptr) return;
  const bool isSmall = block.size() < kLarge * kWord && block.size() % kWord == 0;
  mark->store(isSmall ? block.size() / kWord : kLarge, std::memory_order_relaxed);
  if (isSmall) return;
  auto& ends = largeBlocks();
  const std::lock_guard lock(largeMutex);
  ends[block.begin] = block.end;
}

bool isRuntimes(Interval object) {
  const Interval image{addressesOf(imageStart, 0).begin, addressesOf(imageEnd, 0).begin};
  return image.contains(object.begin) ||
         (object.size() >= kLeastKeptBytes && ofRuntime.contains(object.begin));
}
void noteRuntimes(Interval block) {
  if (block.size() >= kLeastKeptBytes && unnotedDepth == 0) ofRuntime.insert(block.begin);
}
void handOver(const void* block) { ofRuntime.erase(addressesOf(block, 0).begin); }

void noteOwnPages(Index begin, bool hasThem) {
  hasThem ? withOwnPages.insert(begin) : void(withOwnPages.erase(begin));
}
bool hasOwnPages(Index begin) { return withOwnPages.contains(begin); }

void watch(Index begin) { watched.insert(begin); }

void announceEnd(Index begin, bool isKept) {
  if (const auto hook = onEnd.load(std::memory_order_relaxed); hook != nullptr && watched.erase(begin))
    hook(allocatedAround(begin), isKept);
}

void forget(Index begin) {
  Mark* mark = isActive() && begin % kGranule == 0 ? markAt(begin) : nullptr;
  if (mark == nullptr) return;
  const bool wasLarge = mark->load(std::memory_order_relaxed) == kLarge;
  if (mark->load(std::memory_order_relaxed) >= kLeastKeptBytes / kWord) ofRuntime.erase(begin);
  mark->store(0, std::memory_order_relaxed);
  if (!wasLarge) return;
  // Freeing the node leads here again.
  Ends::node_type node;
  const std::lock_guard lock(largeMutex);
  node = largeBlocks().extract(begin);
  ++countedEnds;
}

Interval allocatedAround(Index address) {
  if (!isActive()) return {};
  // Most pointers are to a block's start, and a small block needs no lock.
  if (const Mark* mark = address % kGranule == 0 ? markAt(address) : nullptr)
    if (const Index words = mark->load(std::memory_order_relaxed); words != 0 && words != kLarge)
      return {address, address + (words * kWord)};
  {
    const auto& ends = largeBlocks();
    const std::lock_guard lock(largeMutex);
    if (const Interval block = around(ends, address); !block.empty()) return block;
  }
  for (Index begin = address / kGranule * kGranule; begin > address - (kLarge * kWord); begin -= kGranule) {
    const Mark* mark = markAt(begin);
    const Index words = mark != nullptr ? mark->load(std::memory_order_relaxed) : 0;
    const Interval block{begin, begin + (words * kWord)};
    if (words != 0) return words != kLarge && block.contains(address) ? block : Interval();
  }
  return {};
}

}  // namespace xmp::blocks
