#pragma once

#include "backend/remote/messages.h"
#include "backend/remote/transfers.h"
#include "comm/lending_job.h"
#include "graph/remote/heartbeats.h"

namespace xmp {

/// One rank's end of a lending job. Its thread makes all of the rank's calls of MPI for the job, and the
/// virtual methods are called there. Any thread may call the others. Never destroyed.
class Endpoint {
 public:
  /// `timeout` is as for Heartbeats.
  Endpoint(LendingJob joined, Progress& progress, double timeout);
  virtual ~Endpoint() = default;

  void post(int rank, const message::Message& message);
  /// To the lender of its first part. Batches must be passed on in the order of their numbers.
  void passOn(const Batch& batch);
  /// Runs `errand` on the thread, which has then sent what was posted before.
  void post(std::function<void()> errand);
  /// Has the thread look at its transfers again.
  void wake();

  const LendingJob job;

 protected:
  /// How soon a message may be needed.
  enum class Need {
    Now,    ///< The rank has nothing else to do.
    Soon,   ///< Another rank is idle until this one replies.
    Later,  ///< The thread would only disturb the rank's workers.
  };

  /// Makes the calling thread the endpoint's. Returns once stop() has been called, and all is sent.
  void serve();
  void stop() { isStopping_ = true; }

  virtual void receive(int rank, message::Message message) = 0;
  /// A neighbour is silent, or a message to or from a rank has failed.
  virtual void lose(int rank) = 0;
  /// Called after each poll, as is the next.
  virtual void review() = 0;
  virtual Need need() const = 0;

  Transfers transfers;

 private:
  void rest(long changes);

  Progress& progress_;
  Transport transport_;
  Heartbeats heartbeats_;
  std::mutex mutex_;  ///< Guards the next two.
  std::vector<std::function<void()>> errands_;
  std::map<int, BatchCache> sentBatches_;
  std::atomic<double> lastActed_ = now();
  bool isStopping_ = false;
};

}  // namespace xmp
