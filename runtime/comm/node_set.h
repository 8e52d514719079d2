#pragma once

#include <mpi.h>

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "abi.h"
#include "base/interval.h"
#include "comm/world.h"

namespace xmp {

/// MPI counts in int, so larger data goes in turns.
inline constexpr Index kMostMessageBytes = Index{1} << 30;

/// Of the messages between pairs of nodes.
enum Tag { kDataTag, kFailureTag, kReminderTag, kGroupTag, kSignalTag, kListTag };

/// Some nodes, and the collectives among them. Only members take part, even in the first use.
/// A node that is blocked in one of MPI's collectives could not learn that another has exited. So small ones
/// are made of messages between pairs, and the others start with a barrier.
class NodeSet {
 public:
  /// Nodes are numbered in the order of `ranks`. Sets are shared and live until the process ends.
  static const NodeSet& of(const std::vector<int>& ranks);
  static const NodeSet& everyone();

  const std::vector<int>& ranks() const { return ranks_; }
  int size() const { return static_cast<int>(ranks_.size()); }
  /// -1 if the node is not a member.
  int positionOf(int rank) const;

  bool holdsThisNode() const { return positionOf(world::rank()) >= 0; }

  void barrier() const;
  void broadcast(void* data, Index bytes, int fromRank) const;
  /// Each node's number, by position.
  std::vector<Index> gather(Index number) const;
  /// Each node gives a number for each, and gets the one that each had for it.
  void transpose(std::vector<Index>& numbers) const;
  /// Without its locations.
  void reduce(const xmp_rt_reduction& reduction) const;
  /// Folds `part` into `whole`, which is that of earlier nodes.
  using Fold = std::function<void(char* whole, const char* part)>;
  /// Every node gets the same bytes.
  void reduce(std::span<char> bytes, const Fold& fold) const;
  /// Our messages between pairs of nodes use that of everyone(), which the program never sees.
  MPI_Comm communicator() const;

 private:
  explicit NodeSet(std::vector<int> ranks);

  /// Sends to the node at one position, and receives from that at another. Either may be -1.
  void exchange(int to, std::span<const char> sent, int from, std::span<char> received) const;
  void awaitAll() const;

  std::vector<int> ranks_;
  std::unordered_map<int, int> positions_;
  mutable std::vector<char> received_;  ///< Room that reduce() uses again.
  mutable MPI_Comm communicator_ = MPI_COMM_NULL;
};

}  // namespace xmp
