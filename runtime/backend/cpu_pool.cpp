#include "backend/cpu_pool.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/threads.h"
#include "comm/topology.h"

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
  for (int worker = 1; worker < workers(); ++worker) {
    std::thread thread(&CpuPool::serve, this, worker);
    helpers_[worker - 1].thread = thread.native_handle();
    thread.detach();
  }
  // Those of a child of `fork` would crowd its parent's.
  cores_.clear();
}

void CpuPool::pin(std::vector<int> cores) {
  cores_ = std::move(cores);
  for (int worker = 1; worker < workers(); ++worker)
    topology::pin(helpers_[worker - 1].thread, cores_[worker]);
}

void CpuPool::returnToCore() const {
  if (!cores_.empty() && topology::currentCore() != cores_.front()) topology::visit(cores_.front());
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
  fegetmode(&modes_);
  if (standIn && count > 1)
    return standIn(count, [&](int worker) {
      femode_t own{};
      fegetmode(&own);
      fesetmode(&modes_);
      job(worker);
      fesetmode(&own);
    });
  if (forksAtStart_ != forks) startThreads();
  if (count > 1) returnToCore();
  job_ = &job;
  for (int worker = 1; worker < count; ++worker) set(helpers_[worker - 1].busy, 1);
  job(0);
  for (int worker = 1; worker < count; ++worker) waitWhile(helpers_[worker - 1].busy, 1);
}

}  // namespace xmp
