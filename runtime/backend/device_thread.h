#pragma once

#include <deque>
#include <thread>

#include "backend/commands.h"
#include "backend/progress.h"
#include "backend/replays.h"
#include "backend/starpu/worker.h"

namespace xmp {

/// The thread that drives one device, and is its StarPU worker. It starts each task once the tasks that it
/// follows have ended, or lie before it in its stream. It polls while the device works, and otherwise sleeps.
/// Never destroyed.
class DeviceThread {
 public:
  /// Of waking a thread, which timing back-to-back commands does not show.
  static constexpr double kWakeSeconds = 10e-6;

  DeviceThread(Device device, size_t number, Progress& progress);
  /// `numbers` is as for Commands. If it `usesStarPu`, the device must have a worker there.
  void start(std::vector<int> numbers, bool usesStarPu);
  bool hasStarted() const { return handle_ != 0; }
  pthread_t handle() const { return handle_; }

  /// Any thread may call these, the device's own too. They return at once.
  Event submit(Task task);
  void post(std::function<void()> errand);
  /// Runs `errand` on the thread, ahead of any tasks that wait, and returns when it has.
  void call(const std::function<void(Driver&)>& errand);
  /// Waits until the thread has nothing to do.
  void drain();
  /// Starts no further command, and gives the one under way a moment to return. It takes no lock.
  void halt();
  double secondsPerByte() const { return secondsPerByte_; }

 private:
  using Job = Commands::Job;
  struct Jobs {
    std::deque<Job> waiting, running;
    double lastEnd = 0;
  };

  [[noreturn]] void serve();
  // Each returns whether it did anything.
  bool readMail();
  bool startOne();
  bool finishEnded();
  bool finishEnded(Jobs& jobs);

  bool mayStart(const Job& job) const;
  /// Whether all that a job follows has ended, or lies before it in its stream.
  bool isReleased(const Job& job) const;
  /// Returns why it failed, or nothing. It may start the kernels that wait next too.
  std::string startCommands(Job& job);
  void finish(Job& job);
  void account(const Job& job, double start, double end);
  bool isIdle() const;
  /// Until something may have changed. `changes` is Progress's count from before the thread last looked.
  void rest(long changes);
  Jobs& jobsOf(Stream stream) { return streams_[static_cast<int>(stream)]; }
  [[noreturn]] void failWith(const std::string& error, const Job& job);

  Device device_;
  size_t number_;
  Progress& progress_;
  pthread_t handle_ = 0;
  std::atomic<double> secondsPerByte_ = 1e-10;  ///< A guess, until a large transfer has been timed.
  std::atomic<bool> isHalted_ = false, isWorking_ = false;

  std::mutex mailMutex_;  ///< Guards the next five.
  std::vector<Job> newJobs_;
  std::vector<Task> spentTasks_;  ///< The thread that made them frees them faster.
  std::vector<std::function<void()>> errands_;
  std::array<long, kStreams> submitted_{};
  long serials_ = 0;
  std::atomic<bool> hasMail_ = false;
  Doorbell mailBell_, hostBell_;

  // Only the thread uses these.
  std::unique_ptr<Driver> driver_;
  std::optional<Commands> commands_;
  std::optional<StarPuWorker> worker_;
  Replays replays_;
  std::array<Jobs, kStreams> streams_;
  std::vector<Job> takenJobs_;
  std::vector<Task> endedTasks_;
  Timing next_;
  double lastActed_ = 0;
  const std::function<void()> notify_ = [this] { progress_.noteChange(); };
};

}  // namespace xmp
