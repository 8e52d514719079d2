#include "backend/openmp.h"

#include <utility>

#include "base/clock.h"
#include "base/inside_runtime.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] void GOMP_parallel(void (*)(void*), void*, unsigned, unsigned);
[[gnu::weak]] void GOMP_barrier();
[[gnu::weak]] void GOMP_offload_register();  // LLVM's library lacks it, and shares its threads among teams.
[[gnu::weak]] int omp_get_level();
[[gnu::weak]] int omp_get_thread_num();
[[gnu::weak]] int omp_get_num_threads();
[[gnu::weak]] int omp_get_max_threads();
[[gnu::weak]] int omp_get_cancellation();
}
// NOLINTEND(readability-identifier-naming)

namespace xmp::openmp {
namespace {

void waitFor(const std::atomic<int>& counter, int value) {
  if (pollBriefly([&] { return counter == value; })) return;
  for (int seen = counter; seen != value; seen = counter) counter.wait(seen);
}

/// False if `holds` has not come true in far more time than threads of one team should be apart.
bool waitAWhile(const std::function<bool()>& holds) {
  constexpr double kPatience = 2;
  if (pollBriefly(std::cref(holds))) return true;
  for (const double until = now() + kPatience; now() < until;
       std::this_thread::sleep_for(std::chrono::microseconds(50)))
    if (holds()) return true;
  return false;
}

bool isSet(int* flag) { return flag != nullptr && std::atomic_ref(*flag) != 0; }

void runShare(int count, const Job& job) {
  const InsideRuntime inside;
  for (int number = threadNumber(), size = teamSize(); number < count; number += size) job(number);
}

}  // namespace

bool isLinked() { return &GOMP_offload_register != nullptr; }
int level() { return omp_get_level(); }
int threadNumber() { return omp_get_thread_num(); }
int teamSize() { return omp_get_num_threads(); }
int maxThreads() { return omp_get_max_threads(); }
bool mayCancel() { return omp_get_cancellation() != 0; }
void barrier() { GOMP_barrier(); }

void run(int count, const Job& job) {
  struct Work {
    int count;
    const Job& job;
  } work{count, job};
  // The library would end the threads that a smaller team leaves out.
  thisThread.startsProgramsThreads = true;
  GOMP_parallel(
      [](void* given) {
        thisThread.startsProgramsThreads = false;
        runShare(static_cast<Work*>(given)->count, static_cast<Work*>(given)->job);
      },
      &work, 0, 0);
}

bool Meeting::attend(size_t digest, int* calledOff) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (calledOff != nullptr) lock.lock();
  if (isSet(calledOff)) return true;
  // The last meeting has ended for all, or this thread could not have left it.
  int signals = signals_;
  const unsigned opened = opened_;
  anyBits_ |= digest;
  allBits_ &= digest;
  ++arrived_;
  if (calledOff != nullptr) {
    lock.unlock();
    const auto hasOpened = [&] { return opened_ != opened || signals_ != signals; };
    if (!waitAWhile(hasOpened))
      if (const std::scoped_lock again(mutex_); !hasOpened()) callOff(*calledOff);
  }
  for (;; ++signals, ++arrived_) {
    arrived_.notify_one();
    if (!pollBriefly([&] { return signals_ != signals; })) signals_.wait(signals);
    if (job_ == nullptr) return opened_ == opened || verdict_;
    runShare(count_, *job_);
  }
}

std::optional<bool> Meeting::gather(int size, size_t digest, int* calledOff) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (calledOff == nullptr) {
    waitFor(arrived_, size - 1);
  } else {
    waitAWhile([&] { return arrived_ == size - 1 || isSet(calledOff); });
    lock.lock();
    if (!isSet(calledOff) && arrived_ != size - 1) callOff(*calledOff);
    if (isSet(calledOff)) return std::nullopt;
  }
  size_ = size;
  ++opened_;
  return (anyBits_.exchange(0) | digest) == (allBits_.exchange(~size_t{0}) & digest);
}

void Meeting::callOff(int& flag) {
  anyBits_ = 0;
  allBits_ = ~size_t{0};
  // A thread that sees the flag may go straight on to the next meeting.
  signal();
  std::atomic_ref<int>(flag).store(kCalledOff);
}

void Meeting::signal() {
  arrived_ = 0;
  ++signals_;
  signals_.notify_all();
}

void Meeting::run(int count, const Job& job) {
  job_ = &job;
  count_ = count;
  signal();
  runShare(count, job);
  waitFor(arrived_, size_ - 1);
}

void Meeting::dismiss(bool verdict) {
  job_ = nullptr;
  verdict_ = verdict;
  size_ = 0;
  signal();
}

}  // namespace xmp::openmp
