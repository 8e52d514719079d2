#include "backend/cpu_pool.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/threads.h"

namespace xmp {
namespace {

void waitWhile(const std::atomic<int>& flag, int value) {
  if (!pollBriefly([&] { return flag != value; })) flag.wait(value);
}

void set(std::atomic<int>& flag, int value) {
  flag = value;
  flag.notify_all();
}

/// That have led to this process. A child has none of its parent's other threads.
int forks = 0;

}  // namespace

CpuPool::CpuPool(int workers) : helpers_(workers - 1) {
  pthread_atfork(nullptr, nullptr, [] { ++forks; });
  startThreads();
}

void CpuPool::startThreads() {
  const SignalsHeld held;
  forksAtStart_ = forks;
  for (int worker = 1; worker < workers(); ++worker) std::thread(&CpuPool::serve, this, worker).detach();
}

void CpuPool::serve(int worker) {
  std::atomic<int>& busy = helpers_[worker - 1].busy;
  while (true) {
    waitWhile(busy, 0);
    fesetmode(&modes_);
    (*job_)(worker);
    set(busy, 0);
  }
}

void CpuPool::run(int count, const std::function<void(int)>& job) {
  if (forksAtStart_ != forks) startThreads();
  job_ = &job;
  fegetmode(&modes_);
  for (int worker = 1; worker < count; ++worker) set(helpers_[worker - 1].busy, 1);
  job(0);
  for (int worker = 1; worker < count; ++worker) waitWhile(helpers_[worker - 1].busy, 1);
}

}  // namespace xmp
