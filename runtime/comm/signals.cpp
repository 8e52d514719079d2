#include "comm/signals.h"

#include "base/report/trace.h"
#include "comm/departures.h"
#include "comm/world.h"

namespace xmp {

void Signals::send(int peer, Kind kind, int value) {
  const Signal signal{world::rank(), kind, value};
  if (peer == world::rank()) return arrived_.push_back(signal);
  // So few bytes leave at once, whether or not anybody waits for them.
  MPI_Send(&signal, sizeof signal, MPI_BYTE, peer, kSignalTag, NodeSet::everyone().communicator());
}

std::optional<int> Signals::await(std::optional<int> peer, Kind kind, std::optional<int> value) {
  const auto matches = [&](const Signal& signal) {
    return signal.kind == kind && signal.peer == peer.value_or(signal.peer) &&
           signal.value == value.value_or(signal.value);
  };
  if (const auto early = std::ranges::find_if(arrived_, matches); early != arrived_.end()) {
    const int found = early->value;
    arrived_.erase(early);
    return found;
  }
  const MpiSpan span("MPI_Recv");
  while (peer ? *peer != world::rank() && !stopped_.contains(*peer)
              : std::ssize(stopped_) < world::size() - 1) {
    Signal signal;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&signal, sizeof signal, MPI_BYTE, peer.value_or(MPI_ANY_SOURCE), kSignalTag,
              NodeSet::everyone().communicator(), &request);
    departures::wait({&request, 1}, {});
    if (matches(signal)) return signal.value;
    signal.kind == Kind::Stop ? void(stopped_.insert(signal.peer)) : arrived_.push_back(signal);
  }
  return std::nullopt;
}

/// In each round a node hears from one twice as far away, and passes on whether all is well.
bool Signals::barrier(const NodeSet& nodes) {
  const int own = nodes.positionOf(world::rank());
  int areAllThere = 1;
  for (int distance = 1; distance < nodes.size(); distance *= 2) {
    send(nodes.ranks()[(own + distance) % nodes.size()], Kind::Barrier, areAllThere);
    areAllThere &=
        await(nodes.ranks()[(own + nodes.size() - distance) % nodes.size()], Kind::Barrier).value_or(0);
  }
  return areAllThere != 0;
}

void Signals::stop() {
  for (int peer = 0; peer < world::size(); ++peer) send(peer, Kind::Stop);
}

void Signals::poll() {
  int hasCome = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, kGroupTag, NodeSet::everyone().communicator(), &hasCome, MPI_STATUS_IGNORE);
}

}  // namespace xmp
