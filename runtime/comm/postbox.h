#pragma once

#include <mpi.h>

#include <span>

#include "comm/combiner.h"
#include "comm/node_set.h"

namespace xmp {

/// Communications under way. Nodes must post those among them in the same order.
/// The memory must stay until they have arrived.
class Postbox {
 public:
  void receive(int peer, std::span<char> bytes);
  void send(int peer, std::span<const char> bytes);
  void barrier(const NodeSet& nodes);
  void broadcast(const NodeSet& nodes, std::span<char> bytes, int fromRank);
  void reduce(const NodeSet& nodes, std::span<char> records, const Combiner& combiner);
  bool haveArrived();
  void wait();

 private:
  void involve(int peer);
  /// For a collective in which every node waits for all the others.
  void involveNeighbours(const NodeSet& nodes);

  std::vector<MPI_Request> requests_;
  std::vector<int> peers_;
  double since_ = 0;  ///< For departures::test().
};

}  // namespace xmp
