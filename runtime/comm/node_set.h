#pragma once

#include <mpi.h>

#include <vector>

#include "abi.h"
#include "layout/interval.h"

namespace xmp {

/// MPI counts in int, so larger data goes in turns.
inline constexpr Index kMostMessageBytes = Index{1} << 30;

/// Some nodes, and the collectives among them. Only members take part, even in the first use.
class NodeSet {
 public:
  /// `ranks` ascend. Sets are shared and live until the process ends.
  static const NodeSet& of(const std::vector<int>& ranks);
  static const NodeSet& everyone();

  const std::vector<int>& ranks() const { return ranks_; }
  int size() const { return static_cast<int>(ranks_.size()); }
  /// -1 if the node is not a member.
  int positionOf(int rank) const;

  void barrier() const;
  void broadcast(void* data, Index bytes, int fromRank) const;
  void reduce(const xmp_rt_reduction& reduction) const;
  /// Apart from MPI_COMM_WORLD, so the program's own messages never match ours.
  MPI_Comm communicator() const;

 private:
  explicit NodeSet(std::vector<int> ranks) : ranks_(std::move(ranks)) {}

  std::vector<int> ranks_;
  mutable MPI_Comm communicator_ = MPI_COMM_NULL;
};

}  // namespace xmp
