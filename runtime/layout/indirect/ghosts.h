// Which records of other nodes a node has ghosts of, and whom it must ask for them.
#pragma once

#include <map>

#include "layout/indirect/record_map.h"

namespace xmp {

/// Gives ghosts their slots, in the order of their first uses. Kernels search it as it lies in memory.
class GhostTable {
 public:
  GhostTable() { rebuild(kLeastBits); }

  /// Negative if the key has no ghost.
  Index find(Index key) const { return xmp_rt_ghost_slot(pairs_.data(), shift(), key); }
  /// The key must be new, and the slot higher than all before.
  void add(Index key, Index slot);

  /// Keys and their slots, in the order in which they were added.
  const std::vector<std::pair<Index, Index>>& entries() const { return entries_; }
  /// As xmp_rt_indirect_table and xmp_rt_indirect_shift.
  std::span<const Index> pairs() const { return pairs_; }
  Index shift() const { return 64 - bits_; }

 private:
  static constexpr int kLeastBits = 3;

  void rebuild(int bits);
  /// False if it would take the last pair, which stays free to end every search.
  bool place(Index key, Index slot);

  int bits_ = 0;
  std::vector<Index> pairs_;
  std::vector<std::pair<Index, Index>> entries_;
};

/// Numbers by the rank that they are for or from, which only a neighbour has.
using ListsByPeer = std::map<int, std::vector<Index>>;

/// What to ask of each owner, and the slots that its answers are for, in one order.
struct GhostRequests {
  ListsByPeer keys, slots;
};
/// Each ghost stands for `span` records. A node may ask itself, for its part of such a span.
GhostRequests requestsFor(const GhostTable& ghosts, const RecordMap& records, Index span);
/// The owner's slots of the records that it has been asked for.
std::vector<Index> slotsOf(std::span<const Index> keys, const RecordMap& records);
/// All the slots of some lists, ascending and each once. The lists then hold positions in that.
std::vector<int> unite(ListsByPeer& lists);

/// At most `most` intervals that cover the given ones, ascending. The narrowest gaps are closed first.
std::vector<Interval> coarsened(std::vector<Interval> intervals, size_t most);

}  // namespace xmp
