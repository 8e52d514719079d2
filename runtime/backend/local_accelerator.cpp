#include "backend/local_accelerator.h"

namespace xmp {
namespace {

/// The compiler keeps a loop with a larger reduction off devices.
constexpr Index kMostReducedBytes = 4096;

std::string runToEnd(Driver& driver, const KernelCall& call) {
  std::string error = driver.launch(call);
  if (error.empty()) error = driver.mark(Stream::Kernels);
  if (!error.empty()) return error;
  for (;; std::this_thread::yield())
    if (const std::optional<std::string> outcome = driver.passMark(Stream::Kernels)) return *outcome;
}

}  // namespace

Accelerator::Readiness LocalAccelerator::build(const xmp_rt_kernel& kernel) {
  if (!thread.hasStarted()) return {"StarPU has refused the device"};
  Readiness readiness;
  thread.call([&](Driver& driver) {
    readiness.obstacle = driver.build(kernel);
    if (readiness.obstacle.empty()) readiness.resident = driver.residentGrid(kernel);
  });
  if (readiness.obstacle.empty() && emptyResults_ == 0) emptyResults_ = allocate(kMostReducedBytes);
  if (readiness.obstacle.empty() && emptyResults_ == 0) readiness.obstacle = "the device has no memory left";
  if (readiness.obstacle.empty()) timeEmptyRuns(kernel, readiness);
  return readiness;
}

void LocalAccelerator::timeEmptyRuns(const xmp_rt_kernel& kernel, Readiness& readiness) {
  KernelCall call{nullptr, &kernel};
  // Ones, since a loop's step may be among them.
  for (const int bytes : std::span(kernel.value_bytes, kernel.values))
    call.values.emplace_back(bytes, '\0')[0] = 1;
  call.pointers.resize(kernel.arrays);
  call.pointers.resize(kernel.arrays + kernel.reductions, {emptyResults_});
  call.grid = {readiness.resident.threads, {1, 1}};
  readiness.latency = readiness.emptySeconds = 1;
  thread.drain();
  for (int round = 0; round < 3 && readiness.obstacle.empty(); ++round) {
    const double asked = now();
    thread.call([&](Driver& driver) {
      const double start = now();
      const std::string error = runToEnd(driver, call);
      readiness.emptySeconds = std::min(readiness.emptySeconds, now() - start);
      if (!error.empty()) readiness.obstacle = "its kernel did not start: " + error;
    });
    readiness.latency = std::min(readiness.latency, now() - asked + DeviceThread::kWakeSeconds);
  }
}

uintptr_t LocalAccelerator::makeBuffer(Index bytes) {
  uintptr_t buffer = 0;
  thread.call([&](Driver& driver) { buffer = driver.allocate(bytes); });
  return buffer;
}

uintptr_t LocalAccelerator::locate(uintptr_t buffer) {
  uintptr_t address = 0;
  // No queue may be writing the buffer meanwhile.
  thread.drain();
  thread.call([&](Driver& driver) { address = driver.addressOf(buffer); });
  return address;
}

void* LocalAccelerator::mappedRoom(Index bytes) {
  if (bytes <= std::ssize(mappedRoom_)) return mappedRoom_.data();
  void* memory = nullptr;
  thread.call([&](Driver& driver) { memory = driver.allocateMapped(bytes); });
  if (memory != nullptr) mappedRoom_ = std::span(static_cast<char*>(memory), bytes);
  return memory;
}

bool LocalAccelerator::reaches(const Device& other) {
  const auto [entry, isNew] = reaches_.try_emplace(other.id.index);
  if (isNew)
    thread.call([&, &known = entry->second](Driver& driver) { known = driver.reach(other.id.index); });
  return entry->second;
}

}  // namespace xmp
