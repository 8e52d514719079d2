// Which blocks are allocated. A small one costs a store when it is allocated and another when it is freed.
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <mutex>

#include "memory/blocks/blocks.h"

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

constinit std::mutex largeMutex;
/// The map's own nodes are small, so allocating them takes no lock.
Ends& largeBlocks() {
  static auto& ends = *new Ends;  // Outlives the program's exit handlers.
  return ends;
}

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

}  // namespace

void note(Interval block) {
  if (!isActive() || block.begin % kGranule != 0) return;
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

void forget(Index begin) {
  Mark* mark = isActive() && begin % kGranule == 0 ? markAt(begin) : nullptr;
  if (mark == nullptr) return;
  const bool wasLarge = mark->load(std::memory_order_relaxed) == kLarge;
  mark->store(0, std::memory_order_relaxed);
  if (!wasLarge) return;
  const std::lock_guard lock(largeMutex);
  largeBlocks().erase(begin);
}

Interval allocatedAround(Index address) {
  if (!isActive()) return {};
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
