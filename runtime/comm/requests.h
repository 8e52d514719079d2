#pragma once

#include <mpi.h>

#include <span>

#include "comm/combiner.h"
#include "comm/departures.h"
#include "comm/node_set.h"
#include "comm/world.h"
#include "graph/machine.h"

namespace xmp {

/// Messages and collectives under way, over MPI.
class Requests final : public Messenger {
 public:
  void receive(int peer, std::span<char> bytes) override;
  void send(int peer, std::span<const char> bytes) override;
  void barrier(const NodeSet& nodes);
  void broadcast(const NodeSet& nodes, std::span<char> bytes, int fromRank);
  void reduce(const NodeSet& nodes, std::span<char> records, const Combiner& combiner);
  bool haveArrived() override;
  void wait() override;

 private:
  void involve(int peer);
  /// For a collective in which every node waits for all the others.
  void involveNeighbours(const NodeSet& nodes);

  std::vector<MPI_Request> requests_;
  std::vector<MPI_Status> statuses_;
  std::vector<size_t> receives_;  ///< Among the requests.
  std::vector<int> peers_;
  departures::Place place_;  ///< Where the first was posted.
  double since_ = 0;         ///< For departures::test().
};

/// Collective. Sends a list to each node, and returns the list from each, by position among the nodes.
template <class Record>
std::vector<std::vector<Record>> allToAll(const NodeSet& nodes, std::vector<std::vector<Record>> outgoing) {
  std::vector<Index> counts;
  for (const std::vector<Record>& list : outgoing) counts.push_back(std::ssize(list));
  nodes.transpose(counts);
  std::vector<std::vector<Record>> incoming(nodes.size());
  const auto bytesIn = [](std::vector<Record>& list) {
    return std::span(reinterpret_cast<char*>(list.data()), list.size() * sizeof(Record));
  };
  Requests requests;
  for (int position = 0; position < nodes.size(); ++position) {
    const int peer = nodes.ranks()[position];
    if (peer == world::rank()) {
      incoming[position] = std::move(outgoing[position]);
      continue;
    }
    incoming[position].resize(counts[position]);
    requests.receive(peer, bytesIn(incoming[position]));
    requests.send(peer, bytesIn(outgoing[position]));
  }
  requests.wait();
  return incoming;
}

}  // namespace xmp
