#pragma once

#include <mpi.h>

#include <span>

#include "layout/interval.h"

namespace xmp {

/// Messages between pairs of nodes. Two nodes must post those between them in the same order.
/// The memory must stay until they have arrived.
class Postbox {
 public:
  void receive(int peer, std::span<char> bytes);
  void send(int peer, std::span<const char> bytes);
  bool haveArrived();
  void wait();

 private:
  std::vector<MPI_Request> requests_;
};

}  // namespace xmp
