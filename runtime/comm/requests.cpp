#include "comm/requests.h"

#include "base/report/trace.h"

namespace xmp {
namespace {

template <class Byte, class Post>
void postInTurns(std::vector<MPI_Request>& requests, int peer, int tag, std::span<Byte> bytes, Post post) {
  for (Index done = 0; done < std::ssize(bytes); done += kMostMessageBytes)
    post(bytes.data() + done, static_cast<int>(std::min(kMostMessageBytes, std::ssize(bytes) - done)),
         MPI_BYTE, peer, tag, departures::dataCommunicator(), &requests.emplace_back());
}

}  // namespace

void Requests::involve(int peer) {
  if (peers_.empty()) place_ = departures::here();
  departures::count(peer);
  peers_.push_back(peer);
}

void Requests::involveNeighbours(const NodeSet& nodes) {
  const int own = nodes.positionOf(world::rank());
  for (const int distance : {1, nodes.size() - 1}) involve(nodes.ranks()[(own + distance) % nodes.size()]);
}

void Requests::receive(int peer, std::span<char> bytes) {
  const MpiSpan span("MPI_Irecv", std::ssize(bytes));
  if (!bytes.empty()) involve(peer);
  if (!bytes.empty()) receives_.push_back(requests_.size());
  postInTurns(requests_, peer, MPI_ANY_TAG, bytes, MPI_Irecv);
}

void Requests::send(int peer, std::span<const char> bytes) {
  const MpiSpan span("MPI_Isend", std::ssize(bytes));
  if (!bytes.empty()) involve(peer);
  postInTurns(requests_, peer, place_.tag, bytes, MPI_Isend);
}

void Requests::barrier(const NodeSet& nodes) {
  MPI_Ibarrier(nodes.communicator(), &requests_.emplace_back());
  involveNeighbours(nodes);
}

void Requests::broadcast(const NodeSet& nodes, std::span<char> bytes, int fromRank) {
  const MpiSpan span("MPI_Ibcast", std::ssize(bytes));
  postInTurns(
      requests_, nodes.positionOf(fromRank), 0, bytes,
      [&](char* part, int count, MPI_Datatype type, int root, int /*tag*/, MPI_Comm /*everyone*/,
          MPI_Request* request) { MPI_Ibcast(part, count, type, root, nodes.communicator(), request); });
  for (const int peer : nodes.ranks()) involve(peer);
}

void Requests::reduce(const NodeSet& nodes, std::span<char> records, const Combiner& combiner) {
  const MpiSpan span("MPI_Iallreduce", std::ssize(records));
  combiner.inTurns(records.data(), std::ssize(records), [&](char* part, int count) {
    MPI_Iallreduce(MPI_IN_PLACE, part, count, combiner.type(), Combiner::op(), nodes.communicator(),
                   &requests_.emplace_back());
  });
  involveNeighbours(nodes);
}

bool Requests::haveArrived() {
  statuses_.resize(requests_.size());
  if (!departures::test(requests_, peers_, since_, statuses_.data())) return false;
  for (const size_t each : receives_)
    departures::requireMatch(place_, statuses_[each].MPI_SOURCE, statuses_[each].MPI_TAG);
  receives_.clear();
  return true;
}

void Requests::wait() {
  const MpiSpan span("MPI_Waitall");
  while (!haveArrived()) {
  }
  requests_.clear();
  peers_.clear();
  since_ = 0;
}

}  // namespace xmp
