#pragma once

#include "graph/remote/batch.h"
#include "graph/remote/orders.h"
#include "layout/copies.h"

namespace xmp {

/// Where a remote device is.
struct RemotePlace {
  int rank = 0;
  size_t number = 0;   ///< Among its lender's.
  Memories peers = 0;  ///< Those of the lender's that it can copy from directly, by that number.
};

/// Turns the tasks of remote devices into their lenders' orders. The orders carry no dependences: a lender
/// derives those from the bytes that they use. Not thread-safe.
class BatchWriter {
 public:
  /// A batch, with its kernels' tasks in the order of an Outcome.
  struct Written {
    Batch batch;
    std::vector<std::pair<Task, Event>> kernels;
  };

  explicit BatchWriter(std::function<order::Symbol(const void*)> symbolOf) : symbolOf_(std::move(symbolOf)) {}

  /// Of an upload or a download, only the lender's half. The other has the device's number as its channel.
  void add(const Task& task, Event event);
  void add(int rank, order::Order order) { orders_[rank].push_back(std::move(order)); }
  /// All that has been added since the last call. Absent if that is nothing.
  std::optional<Written> take();

  std::map<size_t, RemotePlace> places;  ///< By the program's number for the device.

 private:
  void addCopy(const RemotePlace& to, const PeerCopy& copy);
  void addKernel(const RemotePlace& place, const Task& task);

  std::function<order::Symbol(const void*)> symbolOf_;
  Batch next_;
  long batches_ = 0;
  // By rank.
  std::map<int, std::vector<order::Order>> orders_;
  std::map<int, std::vector<std::pair<Task, Event>>> kernels_;
  std::map<int, long> lastBatches_;
};

}  // namespace xmp
