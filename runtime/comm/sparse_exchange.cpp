// A node whose synchronous sends have all been received enters a barrier, and listens until that ends.
#include "comm/sparse_exchange.h"

#include "base/report/trace.h"
#include "comm/departures.h"

namespace xmp {

ListsByPeer exchangeLists(const NodeSet& nodes, const ListsByPeer& outgoing) {
  ListsByPeer incoming;
  if (const auto own = outgoing.find(world::rank()); own != outgoing.end()) incoming.insert(*own);
  if (nodes.size() == 1) return incoming;
  const MpiSpan span("MPI_Issend");
  // Nobody is still listening for an earlier exchange's lists, and nobody has exited.
  nodes.barrier();
  MPI_Comm members = nodes.communicator();
  std::vector<MPI_Request> pending;
  for (const auto& [peer, list] : outgoing)
    if (peer != world::rank())
      MPI_Issend(list.data(), static_cast<int>(list.size()), MPI_LONG, nodes.positionOf(peer), kListTag,
                 members, &pending.emplace_back());
  const auto listenUntilDone = [&] {
    for (double since = 0; !departures::test(pending, {}, since);) {
      int hasCome = 0;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, kListTag, members, &hasCome, &status);
      if (hasCome == 0) continue;
      int count = 0;
      MPI_Get_count(&status, MPI_LONG, &count);
      std::vector<Index>& list = incoming[nodes.ranks()[status.MPI_SOURCE]];
      list.resize(count);
      MPI_Recv(list.data(), count, MPI_LONG, status.MPI_SOURCE, kListTag, members, MPI_STATUS_IGNORE);
    }
  };
  listenUntilDone();
  pending.resize(1);
  MPI_Ibarrier(members, pending.data());
  listenUntilDone();
  return incoming;
}

}  // namespace xmp
