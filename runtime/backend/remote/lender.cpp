// A lender's main thread talks to the other ranks. A second thread carries out the orders.
#include "backend/remote/lender.h"

#include <unistd.h>

#include <csignal>

#include "backend/remote/endpoint.h"
#include "backend/remote/lent_node.h"
#include "base/messages.h"
#include "base/threads.h"
#include "comm/launcher.h"
#include "comm/vendors.h"

namespace xmp {
namespace {

/// Who has last sent a signal that would end the process, and which.
constinit std::atomic<pid_t> signaller = -1;
constinit std::atomic<int> signalled = 0;

/// A launcher passes these to every rank, as when a job's time is nearly up. They are meant for the program,
/// which may then need its data to write a checkpoint.
void deferSignals() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int number, siginfo_t* info, void*) {
    signalled = number;
    signaller = info->si_pid;
  };
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM})
    sigaction(number, &action, nullptr);
  signal(SIGPIPE, SIG_IGN);
}

class Lender final : public Endpoint {
 public:
  Lender(LendingJob joined, LentNode& node, const Settings& settings)
      : Endpoint(std::move(joined), node.progress, settings.remoteTimeout), node_(node) {
    node.outside = {[this](const Task& task, Transfers::Route route) {
                      const Event event = transfers.add(task, route);
                      wake();
                      return event;
                    },
                    [this](int kernel, const Outcome& outcome) {
                      post([=, this, ended = now()] { reply(folder_.addOwn(kernel, outcome, ended)); });
                    },
                    [this](std::string answer) { post(0, message::Answer{std::move(answer)}); }};
  }

  [[noreturn]] void run() {
    {
      const SignalsHeld held;
      std::thread(&Lender::followOrders, this).detach();
    }
    serve();
    vendors::finalize(MPI_COMM_WORLD);
    // The program's exit handlers and destructors are not this process's to run.
    std::fflush(nullptr);
    std::_Exit(0);
  }

  /// After a failure of its own, which it has printed.
  void giveUp() {
    post(0, message::Failure());
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }

 private:
  [[noreturn]] void followOrders() {
    for (long last = 0;;) {
      Batch batch;
      // One that comes straight here may overtake one that other lenders pass on.
      const auto takesNext = [&] {
        const std::scoped_lock lock(inboxMutex_);
        auto next = inbox_.extract(last);
        if (next) batch = std::move(next.mapped());
        return static_cast<bool>(next);
      };
      inboxBell_.sleepUntil(takesNext);
      last = batch.number;
      node_.carryOut(batch);
    }
  }

  void accept(int rank, Batch batch) {
    for (const Batch& branch : batch.branches()) passOn(branch);
    folder_.expect(batch, rank);
    hasBranches_ = batch.body.parts.size() > 1;
    const Batch::Part& own = batch.body.parts.front();
    const long previous = batch.number - own.gap;
    std::unique_lock lock(inboxMutex_);
    inbox_[previous] = std::move(batch);
    lock.unlock();
    inboxBell_.ring();
  }

  void reply(std::optional<OutcomeFolder::Reply> reply) {
    if (reply) post(reply->rank, std::move(reply->outcome));
  }

  void receive(int rank, message::Message message) override {
    if (auto* packed = std::get_if<PackedBatch>(&message)) {
      accept(rank, receivedBatches_[rank].unpack(std::move(*packed)));
    } else if (auto* outcome = std::get_if<Outcome>(&message)) {
      reply(folder_.addBranch(rank, std::move(*outcome), now()));
    } else {
      post(0, message);
      if (std::holds_alternative<message::Farewell>(message)) stop();
    }
  }

  void lose(int rank) override {
    if (rank != 0) post(0, message::Silence{rank});
    if (rank != job.rank / 2 && rank != 0) return;
    fmt::print(stderr, "xmp: error: XMP_REMOTE_DEVICES: the lender on {} has lost touch with {}\n",
               job.hosts[job.rank], job.hosts[rank]);
    launcher::stopWaiting();
    std::_Exit(1);
  }

  void review() override {
    const pid_t sender = signaller.exchange(-1);
    if (sender < 0 || launcher::isAncestor(sender)) return;
    signal(signalled, SIG_DFL);
    raise(signalled);
  }

  Need need() const override {
    return !node_.isComputing() ? Need::Now : hasBranches_ ? Need::Soon : Need::Later;
  }

  LentNode& node_;
  std::map<int, BatchCache> receivedBatches_;
  OutcomeFolder folder_;
  bool hasBranches_ = false;
  std::mutex inboxMutex_;
  std::map<long, Batch> inbox_;  ///< By the number of the batch that each must follow.
  Doorbell inboxBell_;
};

}  // namespace

void lend(LendingJob job, const Settings& settings) {
  deferSignals();
  auto& node = *new LentNode(settings, job.host);
  static auto& lender = *new Lender(std::move(job), node, settings);
  setFailureHandler({[] { return true; }, [](int) { lender.giveUp(); }});
  lender.run();
}

}  // namespace xmp
