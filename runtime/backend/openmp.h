// The program's own OpenMP threads, as CPU workers. Beside threads of the runtime's they would spin on the
// same cores.
#pragma once

#include <atomic>
#include <functional>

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
class Meeting {
 public:
  /// For each thread but the first. Returns what that gives to dismiss().
  bool attend(size_t digest);

  /// For the first, as are the rest. Waits for the others, and tells whether all have the same digest.
  bool gather(int size, size_t digest);
  /// As openmp::run().
  void run(int count, const Job& job);
  void dismiss(bool verdict);
  bool isOpen() const { return size_ > 1; }

 private:
  /// Has the others run `job_`, or leave if that is null.
  void signal();

  alignas(64) std::atomic<int> arrived_ = 0;
  std::atomic<size_t> anyBits_ = 0, allBits_ = ~size_t{0};  ///< Of the digests.
  alignas(64) std::atomic<int> signals_ = 0;
  const Job* job_ = nullptr;
  int count_ = 0;
  int size_ = 0;
  bool verdict_ = false;
};

}  // namespace xmp::openmp
