#pragma once

#include <future>
#include <set>

#include "backend/accelerator.h"
#include "backend/remote/endpoint.h"
#include "graph/remote/batch_writer.h"

namespace xmp {

/// The lenders, as the program's rank sees them. Any thread may call it, but a question is for one at a time.
class Lenders final : public Endpoint {
 public:
  /// What a message takes between the program's rank and a lender.
  struct Link {
    double roundTrip = 0, secondsPerByte = 0;
    double secondsFor(Index bytes) const { return roundTrip + (secondsPerByte * static_cast<double>(bytes)); }
  };
  struct Lent {
    RemotePlace place;
    message::Offer::Device offer;
    Link link;
  };

  /// Waits until they have started their devices.
  Lenders(LendingJob joined, Progress& progress, double timeout);

  const std::vector<Lent>& devices() const { return devices_; }
  /// Gives one of those its number among all devices of the program's rank.
  void enrol(size_t device, const Lent& lent);

  Event submit(const Task& task);
  /// Between these, tasks gather in one batch, unless flush() is called. `isAwaited`: its lender will be idle
  /// from when its kernels end until that is known here.
  void beginBatch(bool isAwaited);
  void endBatch();
  void flush();
  /// Calls `wait`, in which the calling thread waits for something of the lenders'.
  void await(const std::function<void()>& wait);

  /// All lenders prepare the kernel at once.
  Accelerator::Readiness readinessOf(const xmp_rt_kernel& kernel, const RemotePlace& place);
  uintptr_t ask(int rank, order::Order question) {
    return wire::decode<uintptr_t>(answerTo(rank, std::move(question)));
  }
  /// Lets them end, at the program's exit.
  void dismiss();

 private:
  /// A batch's kernels, until its outcome.
  struct Running {
    std::vector<std::pair<Task, Event>> kernels;
    std::vector<ResultField> fields;
    /// By device: the bytes that it has been sent for them, and the most seconds that those should take.
    std::map<size_t, std::pair<Index, double>> inflows;
    bool isAwaited = false;
  };

  void receive(int rank, message::Message message) override;
  void lose(int rank) override;
  void review() override;
  Need need() const override;

  std::future<std::string> question(int rank, order::Order order);
  std::string answerTo(int rank, order::Order order);
  /// By rank, from 1.
  std::vector<std::string> answersTo(const order::Order& order);
  Link timeLink(int rank);
  /// With the mutex held.
  void send();
  void settle(const Outcome& outcome);

  std::vector<Lent> devices_;
  std::map<const xmp_rt_kernel*, std::vector<std::string>> readiness_;
  std::future<void> served_;
  std::atomic<int> waiters_ = 0, awaitedBatches_ = 0;

  std::mutex mutex_;  ///< Guards the next group.
  std::map<const void*, order::Symbol> symbols_;
  BatchWriter writer_;
  std::map<size_t, Link> links_;
  int openBatches_ = 0;
  Running next_;
  std::map<long, Running> running_;
  std::map<int, std::deque<std::promise<std::string>>> questions_;

  // Only the endpoint's thread uses these.
  std::set<int> departed_;
  std::set<int> absent_;  ///< In the roll call.
  std::optional<double> rollCallStart_;
};

}  // namespace xmp
