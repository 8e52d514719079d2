#include "comm/postbox.h"

#include "comm/node_set.h"
#include "report/trace.h"

namespace xmp {
namespace {

template <class Byte, class Post>
void postInTurns(std::vector<MPI_Request>& requests, int peer, std::span<Byte> bytes, Post post) {
  for (Index done = 0; done < std::ssize(bytes); done += kMostMessageBytes)
    post(bytes.data() + done, static_cast<int>(std::min(kMostMessageBytes, std::ssize(bytes) - done)),
         MPI_BYTE, peer,
         /*tag=*/0, NodeSet::everyone().communicator(), &requests.emplace_back());
}

}  // namespace

void Postbox::receive(int peer, std::span<char> bytes) {
  const MpiSpan span("MPI_Irecv", std::ssize(bytes));
  postInTurns(requests_, peer, bytes, MPI_Irecv);
}

void Postbox::send(int peer, std::span<const char> bytes) {
  const MpiSpan span("MPI_Isend", std::ssize(bytes));
  postInTurns(requests_, peer, bytes, MPI_Isend);
}

bool Postbox::haveArrived() {
  int done = 0;
  MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
  return done != 0;
}

void Postbox::wait() {
  const MpiSpan span("MPI_Waitall");
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

}  // namespace xmp
