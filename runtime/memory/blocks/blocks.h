#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/interval.h"

/// The true bounds of the program's memory. A footprint is only a bound on subscripts, and may reach past
/// them. Each function returns an empty interval if it knows nothing of the address.
namespace xmp::blocks {

/// The live block from `malloc` and its kin, or from note(). No block is known if another allocator comes
/// before the runtime's, as a sanitizer's does, or if the runtime was loaded by `dlopen`.
Interval allocatedAround(Index address);
/// The static variable, if its file has a symbol table and it holds no guard page.
Interval staticAround(Index address);
/// Absent unless the bytes are a loaded file's. False if they are constants.
std::optional<bool> isWritableStatic(Interval bytes);
/// Whether a loaded file has instructions there.
bool isCode(Index address);
/// All that a pointer may lead to, if that could be protected: its block, its variable, or else all of its
/// file.
Interval objectAround(Index address);
/// The function's symbol, if its file has a symbol table.
std::string functionAround(Index address);

struct Mapping {
  Interval bytes;
  bool isShared = false;
  bool isCode = false;
};
/// It takes some system calls, as does the next.
Mapping mappingAround(Index address);
/// The readable pages without a gap.
/// `isOnlyClosed` tells of unreadable pages whether the runtime has made them so.
Interval readableAround(Index address, const std::function<bool(Interval)>& isOnlyClosed);

/// The start and the end of a block's life. Any thread may call them, even from within `malloc`.
void note(Interval block);
void forget(Index begin);
/// A smaller block never stays on a device by itself.
inline constexpr Index kLeastKeptBytes = 512;
/// Blocks of this size or more are slower to look up, but their ends are counted.
inline constexpr Index kLeastCountedBytes = 2048;
inline constinit std::atomic<long> countedEnds = 0;
/// While it lives, this thread's new blocks are not noted.
struct Unnoted {
  Unnoted();
  ~Unnoted();
  Unnoted(Unnoted&&) = delete;
};
/// Whether an object is the runtime's static data, or a block that the runtime or one of its libraries has
/// allocated for itself. Blocks that are too small for a device to keep do not count.
bool isRuntimes(Interval object);
void noteRuntimes(Interval block);
/// The runtime has allocated that block for the program.
void handOver(const void* block);
/// Of a block that has been noted: whether nothing else lies in its first and last pages.
void noteOwnPages(Index begin, bool hasThem);
bool hasOwnPages(Index begin);

/// Has `onEnd` called for this block before it is freed, or, if its bytes are `kept`, moved or guarded.
void watch(Index begin);
inline constinit std::atomic<void (*)(Interval block, bool isKept)> onEnd = nullptr;
void announceEnd(Index begin, bool isKept);

/// These pages can no longer be written, or have been mapped anew. So what holds them is no longer memory
/// that can all be used.
void noteGuard(Interval pages);
/// Whether the bytes overlap such pages of static data, or any block that has had such pages.
bool holdsGuard(Interval bytes);
/// Cleared for good in a process that has no device, and so needs no bounds.
inline constinit std::atomic<bool> isNoting = true;
/// Set by `--check`, and for loops whose nodes exchange scratch memory, which need them all the same.
inline constinit std::atomic<bool> isNeeded = false;
/// Set if the inspector may follow what lies in a block's unused part, which must then hold no stale pointer.
inline constinit std::atomic<bool> areCleared = false;
/// Set if lenders may hold the arrays, so that a block may be larger than this host's memory.
inline constinit std::atomic<bool> mayOvercommit = false;
inline bool isActive() {
  return isNoting.load(std::memory_order_relaxed) || isNeeded.load(std::memory_order_relaxed);
}

/// Intervals that do not overlap: from each one's start to its end.
using Ends = std::map<Index, Index>;

/// The one that holds an address, or an empty one.
inline Interval around(const Ends& ends, Index address) {
  const auto next = ends.upper_bound(address);
  if (next == ends.begin() || std::prev(next)->second <= address) return {};
  return {std::prev(next)->first, std::prev(next)->second};
}

}  // namespace xmp::blocks
