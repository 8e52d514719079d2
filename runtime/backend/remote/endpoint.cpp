#include "backend/remote/endpoint.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace xmp {
namespace {

/// Since Linux 6.12, a thread that asks for short turns gets its core as soon as it wakes. Otherwise it may
/// wait some milliseconds for a CPU worker's turn to end.
void askForShortTurns() {
  constexpr unsigned long kNanoseconds = 100'000;
  struct {
    unsigned size, policy;
    unsigned long flags;
    int nice;
    unsigned priority;
    unsigned long runtime, deadline, period;
  } attributes{sizeof attributes, SCHED_OTHER, 0, getpriority(PRIO_PROCESS, 0), 0, kNanoseconds, 0, 0};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

Endpoint::Endpoint(LendingJob joined, Progress& progress, double timeout)
    : job(std::move(joined)),
      transfers(progress),
      progress_(progress),
      transport_(job.ranks, {[this](int rank, const std::string& bytes) {
                               heartbeats_.hear(rank);
                               auto message = wire::decode<message::Message>(bytes);
                               if (std::holds_alternative<message::Heartbeat>(message)) return;
                               if (std::holds_alternative<message::Farewell>(message))
                                 heartbeats_.forget(rank);
                               lastActed_ = now();
                               receive(rank, std::move(message));
                             },
                             [this](int rank) { heartbeats_.hear(rank); }, [this](int rank) { lose(rank); }}),
      heartbeats_(job.rank, job.size(), timeout) {}

void Endpoint::post(int rank, const message::Message& message) {
  post([this, rank, bytes = wire::encode(message)]() mutable { transport_.post(rank, std::move(bytes)); });
}

void Endpoint::passOn(const Batch& batch) {
  const int rank = batch.body.parts.front().rank;
  std::unique_lock lock(mutex_);
  PackedBatch packed = sentBatches_[rank].pack(batch);
  lock.unlock();
  post(rank, std::move(packed));
}

void Endpoint::post(std::function<void()> errand) {
  std::unique_lock lock(mutex_);
  errands_.push_back(std::move(errand));
  lock.unlock();
  wake();
}

void Endpoint::wake() {
  lastActed_ = now();
  progress_.noteChange();
}

void Endpoint::serve() {
  // If the program has ended in the midst of a launch, some transfers may never find their other halves.
  constexpr double kLastSeconds = 1;
  askForShortTurns();
  while (true) {
    const long changes = progress_.changes();
    std::unique_lock lock(mutex_);
    const std::vector<std::function<void()>> errands = std::exchange(errands_, {});
    lock.unlock();
    if (isStopping_ && errands.empty() && (!transport_.isBusy() || now() > lastActed_ + kLastSeconds)) break;
    for (const auto& errand : errands) errand();
    if (transfers.advance(transport_)) lastActed_ = now();
    transport_.poll();
    for (const int rank : heartbeats_.pass(now()))
      if (!isStopping_) transport_.post(rank, wire::encode<message::Message>(message::Heartbeat()));
    if (const std::optional<int> lost = heartbeats_.takeLost()) lose(*lost);
    review();
    rest(changes);
  }
  // Otherwise the spawned ranks would still exchange messages in MPI_Finalize, while they are being ended.
  MPI_Comm ranks = job.ranks;
  MPI_Comm_free(&ranks);
}

/// MPI can wait only by spinning. This sleeps for a part of the time for which nothing has happened, so a
/// message is late by no more than that part, and a long wait takes few polls.
void Endpoint::rest(long changes) {
  constexpr double kSpinSeconds = 1e-3, kShortest = 50e-6, kLongest = 0.05;
  const double quiet = now() - lastActed_;
  const Need wanted = std::min(need(), transport_.isBusy() ? Need::Soon : Need::Later);
  if (wanted == Need::Now && quiet < kSpinSeconds) return std::this_thread::yield();
  const double part = wanted == Need::Now ? 1.0 / 64 : wanted == Need::Soon ? 1.0 / 8 : 1;
  progress_.sleepUntilChange(
      changes, std::clamp(quiet * part, wanted == Need::Later ? kSpinSeconds : kShortest, kLongest));
}

}  // namespace xmp
