#include "device/cpu_pool.h"

#include "core/clock.h"

namespace xmp {
namespace {

void waitWhile(const std::atomic<int>& flag, int value) {
  if (!pollBriefly([&] { return flag != value; })) flag.wait(value);
}

void set(std::atomic<int>& flag, int value) {
  flag = value;
  flag.notify_all();
}

}  // namespace

CpuPool::CpuPool(int workers) : helpers_(workers - 1) {
  for (int worker = 1; worker < workers; ++worker) std::thread(&CpuPool::serve, this, worker).detach();
}

void CpuPool::serve(int worker) {
  std::atomic<int>& busy = helpers_[worker - 1].busy;
  while (true) {
    waitWhile(busy, 0);
    (*job_)(worker);
    set(busy, 0);
  }
}

void CpuPool::run(int count, const std::function<void(int)>& job) {
  job_ = &job;
  for (int worker = 1; worker < count; ++worker) set(helpers_[worker - 1].busy, 1);
  job(0);
  for (int worker = 1; worker < count; ++worker) waitWhile(helpers_[worker - 1].busy, 1);
}

}  // namespace xmp
