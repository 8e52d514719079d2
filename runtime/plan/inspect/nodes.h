#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "base/interval.h"

namespace xmp {

/// A set of aligned words, with a bit for each word near its members.
class WordSet {
 public:
  static constexpr Index kWordBytes = sizeof(Index);

  WordSet() = default;
  WordSet(WordSet&&) = delete;

  /// False if it was a member.
  bool insert(Index address) {
    if (address / kRegionBytes != lastRegion_) last_ = &regions_[lastRegion_ = address / kRegionBytes];
    const Index word = address % kRegionBytes / kWordBytes;
    uint64_t& bits = (*last_)[word / 64];
    return std::exchange(bits, bits | uint64_t{1} << (word % 64)) != bits;
  }
  /// Visits the members in ascending order, while `holds` does.
  template <class Holds>
  bool all(Holds holds) const {
    for (const auto& [region, bitmap] : regions_)
      for (Index at = 0; at < std::ssize(bitmap); ++at)
        for (uint64_t bits = bitmap[at]; bits != 0; bits &= bits - 1)
          if (!holds((region * kRegionBytes) + (((64 * at) + std::countr_zero(bits)) * kWordBytes)))
            return false;
    return true;
  }

 private:
  static constexpr Index kRegionBytes = 1 << 20;
  using Bitmap = std::array<uint64_t, kRegionBytes / kWordBytes / 64>;

  std::map<Index, Bitmap> regions_;
  Index lastRegion_ = -1;
  Bitmap* last_ = nullptr;
};

/// The small blocks of a list or a tree that a loop only reads, and the pointers in them that it may follow.
/// There may be millions, so they are kept as bits, which also sorts them.
class Nodes {
 public:
  void addBlock(Index begin) { blockCount_ += blocks_.insert(begin) ? 1 : 0; }
  void addLink(Index address) { linkCount_ += links_.insert(address) ? 1 : 0; }
  /// Notes the blocks' sizes and the pointers' values. Returns the blocks' bytes, with those gaps between
  /// them that are no larger than `gap`.
  std::vector<Interval> seal(Index gap);

  /// Whether those sizes and values are still the same. The blocks must be home.
  bool stillHold() const;
  size_t bytesKept() const { return values_.size() * sizeof(Index); }

 private:
  WordSet blocks_, links_;
  size_t blockCount_ = 0, linkCount_ = 0;
  std::vector<uint16_t> sizes_;
  std::vector<Index> values_;
};

}  // namespace xmp
