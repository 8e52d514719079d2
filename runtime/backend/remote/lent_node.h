#pragma once

#include "backend/executor.h"
#include "backend/remote/transfers.h"
#include "graph/remote/batch.h"
#include "graph/remote/orders.h"
#include "graph/task_graph.h"

namespace xmp {

/// A lender's CPU workers, as its first device, and its other devices. It makes a task graph of its orders,
/// in which the other ranks are one more device. Never destroyed.
class LentNode final : public Executor {
 public:
  /// Its ways to the other ranks, which any thread may take.
  struct Outside {
    std::function<Event(const Task&, Transfers::Route)> transfer;
    /// A kernel has ended: that of this number in its batch's part.
    std::function<void(int kernel, Outcome)> report;
    std::function<void(std::string)> answer;
  };

  LentNode(const Settings& settings, HostShare host) : settings_(settings), host_(std::move(host)) {}

  /// Of the batch's first part. It waits only for what a question needs. For one thread.
  void carryOut(const Batch& batch);
  /// Whether the CPU workers are at work. Any thread may ask.
  bool isComputing() const { return isComputing_; }

  Event submit(Task task) override;

  Outside outside;

 private:
  void carryOut(const order::Transfer& transfer);
  void carryOut(const order::Copy& copy);
  void carryOut(const order::Move& move);
  void carryOut(const order::Release& release);
  void carryOut(const order::Run& run);
  void carryOut(const order::Start& start);
  void carryOut(const order::Echo& echo);
  void carryOut(const order::Prepare& prepare);
  void carryOut(const order::Allocate& allocate);
  void carryOut(const order::Locate& locate);

  size_t network() const { return devices.size(); }
  /// Host memory through which a GPU's bytes pass. The graph orders its users.
  Interval nextStage(Index bytes, bool sends);

  const Settings& settings_;
  HostShare host_;
  TaskGraph graph_{*this};
  std::atomic<bool> isComputing_ = false;
  const Batch* batch_ = nullptr;
  int kernels_ = 0;               ///< Of that batch, so far.
  std::vector<double> lastEnds_;  ///< Of each device's kernels. Only its thread uses its own.
  std::array<std::deque<std::unique_ptr<char[]>>, 2> stages_;
  Events frees_;
};

}  // namespace xmp
