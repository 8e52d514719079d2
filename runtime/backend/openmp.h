// The program's own OpenMP threads, as CPU workers. Beside threads of the runtime's they would spin on the
// same cores.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

namespace xmp::openmp {

/// Whether the program has gcc's OpenMP library. The rest needs it.
bool isLinked();
/// How many parallel regions are around the calling thread.
int level();
int threadNumber();
int teamSize();
/// The size of the team that the calling thread would start.
int maxThreads();
bool mayCancel();
void barrier();

using Job = std::function<void(int)>;
/// Starts a team, whose threads call `job` with each number below `count`.
void run(int count, const Job& job);

/// Where the threads of a team wait, and serve as CPU workers, while its first runs a kernel. Only one team
/// may use it. Never destroyed.
///
/// A thread that has waited long for the others calls the meeting off, since they may be waiting for its
/// iterations. It sets the flag `calledOff` to kCalledOff, and nobody comes to a meeting whose flag is set.
class Meeting {
 public:
  static constexpr int kCalledOff = 2;

  /// For each thread but the first. Returns what that gives to dismiss(). Absent if the meeting is called
  /// off.
  std::optional<bool> attend(size_t digest, int& calledOff);

  /// For the first, as are the rest. Waits for the others, and tells whether all have the same digest. Absent
  /// if the meeting is called off.
  std::optional<bool> gather(int size, size_t digest, int& calledOff);
  /// As openmp::run().
  void run(int count, const Job& job);
  void dismiss(bool verdict);
  bool isOpen() const { return size_ > 1; }

 private:
  /// Has the others run `job_`, or leave if that is null.
  void signal();
  /// With the mutex held.
  void callOff(int& flag);

  alignas(64) std::atomic<int> arrived_ = 0;
  std::atomic<size_t> anyBits_ = 0, allBits_ = ~size_t{0};  ///< Of the digests.
  std::mutex mutex_;                 ///< Orders the calling off with arrivals, and with the opening.
  std::condition_variable changed_;  ///< Tells of all three.
  alignas(64) std::atomic<int> signals_ = 0;
  std::atomic<unsigned> opened_ = 0;  ///< How many meetings have not been called off.
  const Job* job_ = nullptr;
  int count_ = 0;
  int size_ = 0;
  bool verdict_ = false;
};

}  // namespace xmp::openmp
