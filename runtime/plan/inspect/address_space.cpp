#include "plan/inspect/address_space.h"

#include <unistd.h>

#include "base/threads.h"
#include "memory/blocks/blocks.h"

namespace xmp {
namespace {

constexpr Interval kMappable{1 << 16, Index{1} << 47};

/// Where the allocator's main arena starts, if its blocks are known.
Index heapStart() {
  static const Interval kProbe = blocks::allocatedAround(addressesOf(new long, 0).begin);
  static const Index kStart = kProbe.empty() ? XMP_RT_FAR : blocks::mappingAround(kProbe.begin).bytes.begin;
  return kStart;
}

}  // namespace

bool AddressSpace::isInKnownHeap(Index address) const {
  return blocks::isActive() && Interval{heapStart_, addressesOf(sbrk(0), 0).begin}.contains(address) &&
         !blocks::holdsGuard({address, address + 1});
}

AddressSpace::AddressSpace(Residency& memory) : residency(memory), heapStart_(heapStart()) {
  static const Index kTop = ownStack().end;
  const Interval frames{addressesOf(__builtin_frame_address(0), 0).begin, kTop};
  if (residency.lifetimes.isOnStack({frames.begin, frames.begin + 1})) stack_ = frames;
}

Interval AddressSpace::objectAt(Index address) {
  if (last_.contains(address)) return last_;
  if (!kMappable.contains(address)) return {};
  if (stack_.contains(address)) return last_ = residency.lifetimes.localAround(address);
  last_ = blocks::allocatedAround(address);
  if (last_.empty()) last_ = blocks::staticAround(address);
  return last_;
}

Interval AddressSpace::objectOf(Index pointer) {
  if (const Interval own = objectAt(pointer); !own.empty() || !kMappable.contains(pointer)) return own;
  const Interval ended = blocks::allocatedAround(pointer - 1);
  return ended.empty() ? blockAfter(pointer) : ended;
}

std::vector<Interval> AddressSpace::objectsFrom(Interval bytes) {
  constexpr int kMostMisses = 1 << 16;
  constexpr Index kLeastGap = 8;
  std::vector<Interval> found;
  for (int misses = 0; misses < kMostMisses && !bytes.empty();) {
    const Interval object = objectAt(bytes.begin);
    if (!object.empty() && !blocks::isRuntimes(object)) found.push_back(object);
    misses += object.empty() ? 1 : 0;
    bytes.begin = object.empty() ? bytes.begin + kLeastGap : object.end;
  }
  return found;
}

Interval AddressSpace::blockAfter(Index pointer) {
  constexpr Index kLargestElement = 16;
  return blocks::allocatedAround(pointer + kLargestElement);
}

Interval AddressSpace::readablePartOf(Interval bytes, Index near) {
  if (!bytes.overlaps(kMappable)) return {};
  if (stack_.overlaps(bytes)) return stack_.intersect(bytes);
  if (blocks::isWritableStatic(bytes)) return bytes;
  for (const Index address : {near, bytes.begin, bytes.end - 1}) {
    if (!kMappable.contains(address)) continue;
    auto known = std::ranges::find_if(readable_, [&](Interval each) { return each.contains(address); });
    if (known == readable_.end()) {
      const Interval found = residency.protection.readableAround(address);
      if (found.empty()) continue;
      known = readable_.insert(known, found);
    }
    if (known->overlaps(bytes)) return known->intersect(bytes);
  }
  return {};
}

std::optional<Interval> AddressSpace::regionAround(Index address) {
  if (stack_.contains(address)) return stack_;
  if (const Interval hinted = residency.lifetimes.replicatedThrough(address); !hinted.empty()) return hinted;
  const Interval byte{address, address + 1};
  if (!kMappable.contains(address) || isInKnownHeap(address) || readablePartOf(byte, address).empty())
    return Interval();
  // Memory that has been used before holds pointers to the allocator's own lists, which lie beside `stdout`.
  static const Interval kLibraryData = blocks::mappingAround(addressesOf(stdout, 0).begin).bytes;
  if (kLibraryData.contains(address)) return Interval();
  // A string literal has no symbol.
  if (blocks::isWritableStatic(byte) == false) return blocks::mappingAround(address).bytes;
  return std::nullopt;
}

bool AddressSpace::stillHas(Interval bytes, bool isObject) {
  return (isObject ? objectAt(bytes.begin) : readablePartOf(bytes, bytes.begin)) == bytes;
}

}  // namespace xmp
