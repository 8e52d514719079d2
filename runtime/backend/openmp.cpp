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

/// Far more than the threads of one team should be apart.
constexpr std::chrono::seconds kPatience(2);

void waitFor(const std::atomic<int>& counter, int value) {
  if (pollBriefly([&] { return counter == value; })) return;
  for (int seen = counter; seen != value; seen = counter) counter.wait(seen);
}

bool isSet(int& flag) { return std::atomic_ref(flag) != 0; }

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

std::optional<bool> Meeting::attend(size_t digest, int& calledOff) {
  std::unique_lock lock(mutex_);
  if (isSet(calledOff)) return std::nullopt;
  // The last meeting has ended for all, or this thread could not have left it.
  int signals = signals_;
  const unsigned opened = opened_;
  anyBits_ |= digest;
  allBits_ &= digest;
  ++arrived_;
  lock.unlock();
  changed_.notify_all();
  const auto isDecided = [&] { return opened_ != opened || signals_ != signals; };
  if (!pollBriefly(isDecided)) {
    lock.lock();
    if (!changed_.wait_for(lock, kPatience, isDecided)) callOff(calledOff);
    lock.unlock();
  }
  for (;; ++signals) {
    if (!pollBriefly([&] { return signals_ != signals; })) signals_.wait(signals);
    if (opened_ == opened) return std::nullopt;
    if (job_ == nullptr) return verdict_;
    runShare(count_, *job_);
    ++arrived_;
    arrived_.notify_one();
  }
}

std::optional<bool> Meeting::gather(int size, size_t digest, int& calledOff) {
  const auto isDecided = [&] { return arrived_ == size - 1 || isSet(calledOff); };
  pollBriefly(isDecided);
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, kPatience, isDecided)) callOff(calledOff);
  if (isSet(calledOff)) return std::nullopt;
  size_ = size;
  ++opened_;
  lock.unlock();
  changed_.notify_all();
  return (anyBits_.exchange(0) | digest) == (allBits_.exchange(~size_t{0}) & digest);
}

void Meeting::callOff(int& flag) {
  anyBits_ = 0;
  allBits_ = ~size_t{0};
  // A thread that sees the flag may go straight on to the next meeting.
  signal();
  std::atomic_ref<int>(flag).store(kCalledOff);
  changed_.notify_all();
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
