#pragma once

#include <atomic>
#include <map>

#include "base/interval.h"

/// The true bounds of the program's memory. A footprint is only a bound on subscripts, and may reach past
/// them. Each function returns an empty interval if it knows nothing of the address.
namespace xmp::blocks {

/// The live block from `malloc` and its kin, or from note(). No block is known if another allocator comes
/// before the runtime's, as a sanitizer's does, or if the runtime was loaded by `dlopen`.
Interval allocatedAround(Index address);
/// The static variable, if its file has a symbol table and it holds no guard page. Not thread-safe.
Interval staticAround(Index address);
/// The readable pages without a gap. It takes some system calls.
Interval readableAround(Index address);

/// The start and the end of a block's life. Any thread may call them, even from within `malloc`.
void note(Interval block);
void forget(Index begin);
/// These pages can no longer be written, so what holds them is no longer memory that can all be used.
void noteGuard(Interval pages);
/// Cleared for good in a process that has no device, and so needs no bounds.
inline constinit std::atomic<bool> isNoting = true;
/// Set by `--check`, and for loops whose nodes exchange scratch memory, which need them all the same.
inline constinit std::atomic<bool> isNeeded = false;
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
