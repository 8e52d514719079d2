#pragma once

#include <mpi.h>

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>

namespace xmp {

/// Messages between the ranks of a lending job. No call waits. Only one thread may use it.
class Transport {
 public:
  struct Listener {
    /// Those of one rank come in the order in which it posted them.
    std::function<void(int rank, const std::string& message)> onMessage;
    std::function<void(int rank)> onBytes;  ///< A receive() has ended.
    std::function<void(int rank)> onFailure;
  };
  using Done = std::function<void()>;

  Transport(MPI_Comm ranks, Listener listener) : ranks_(ranks), listener_(std::move(listener)) {}

  /// A message that the other rank need not expect.
  void post(int rank, std::string message);
  /// The two ranks must start those of one channel in the same order.
  void send(int rank, int channel, std::span<const char> bytes, Done done);
  void receive(int rank, int channel, std::span<char> bytes, Done done);

  /// MPI may move bytes only during this. It calls back for what has ended.
  void poll();
  bool isBusy() const { return !requests_.empty(); }

 private:
  struct Incoming {
    std::string bytes;
    bool isWhole = false;
  };

  /// `begin` starts a request.
  void start(int rank, Done done, const std::function<int(MPI_Request*)>& begin);
  void takeIn(int rank, MPI_Message message, int bytes);

  MPI_Comm ranks_;
  Listener listener_;
  std::vector<MPI_Request> requests_;
  std::vector<std::pair<int, Done>> purposes_;  ///< Of each request, with its other rank.
  std::map<int, std::deque<Incoming>> incoming_;
};

}  // namespace xmp
