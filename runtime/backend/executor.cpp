#include "backend/executor.h"

#include "backend/starpu/engine.h"
#include "base/messages.h"
#include "comm/requests.h"

namespace xmp {
namespace {

/// A kernel that streams so much takes a GPU several times as long as two more launches would.
constexpr Index kLeastOverlappedOnGpu = 64L << 20;

DeviceTraits traitsOf(const Device& device, std::span<const Device> local) {
  const auto isCuda = [](const Device& each) { return each.id.kind == DeviceKind::Cuda; };
  DeviceTraits traits{device.memoryBytes, device.largestBuffer};
  for (size_t other = 0; other < local.size(); ++other)
    if (isCuda(local[other]) && device.peers.contains(local[other].id.index)) traits.peers |= memoryOf(other);
  traits.wantsPinning = isCuda(device);
  // OpenCL leaves that undefined, but PoCL's remote driver allows it.
  traits.sharesBuffers = isCuda(device) || device.isRemote;
  // An MPI library keeps to the one GPU that is current when it first meets device memory.
  traits.isReadByMpi =
      isCuda(device) && std::ranges::count_if(local, isCuda) == 1 && world::takesCudaMemory();
  if (traits.sharesBuffers) traits.leastOverlappedBytes = device.isRemote ? 0 : kLeastOverlappedOnGpu;
  return traits;
}

}  // namespace

void Executor::adopt(const Discovery& found) {
  found_ = found;
  const size_t count = found.chosen.size() + found.remote.size();
  if (std::cmp_greater(count, std::popcount(kDevices)))
    fail(nullptr, "a rank can use {} devices, but has {}", std::popcount(kDevices), count);
  for (const std::vector<Device>* list : {&found.chosen, &found.remote})
    for (const Device& device : *list) {
      devices.emplace_back(device, devices.size(), progress_);
      traits.push_back(traitsOf(device, found.chosen));
    }
}

void Executor::start(const Settings& settings) {
  hasStarted_ = true;
  if (!found_.chosen.empty()) {
    startEngine(found_, settings.verbose);
    cpuWorker_.emplace();
  }
  std::vector<int> numbers;
  for (const Accelerator& each : devices) numbers.push_back(each.device().id.index);
  for (size_t number = 0; number < devices.size(); ++number) {
    const Device& device = devices[number].device();
    if (device.isRemote || workerOf(device) >= 0) {
      devices[number].thread.start(numbers);
      if (traits[number].isReadByMpi) useCudaDevice(device.id.index);
    } else if (!settings.devices.listed.empty()) {
      // Unless it is patched, StarPU takes a CUDA device and an OpenCL device of one number for the same.
      fail(nullptr, "this build of StarPU will not use {}:{} ({}) beside the other devices",
           nameOf(device.id.kind), device.id.index, device.name);
    }
  }
  drain();
}

void Executor::drain() {
  for (Accelerator& device : devices) device.thread.drain();
}

void Executor::printStatistics() const {
  if (cpuWorker_) printEngineStatistics();
}

void Executor::run(const HostTask& task, const std::function<void()>& work) {
  for (const Event event : task.after) progress_.wait(event);
  task.sharedLoop != nullptr&& cpuWorker_ ? cpuWorker_->run(*task.sharedLoop, work) : work();
}

std::unique_ptr<Messenger> Executor::makeMessenger() { return std::make_unique<Requests>(); }

}  // namespace xmp
