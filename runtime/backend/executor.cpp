#include "backend/executor.h"

#include "backend/record_kernel.h"
#include "backend/remote/remote_accelerator.h"
#include "backend/starpu/engine.h"
#include "base/messages.h"
#include "comm/requests.h"
#include "comm/vendors.h"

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
  traits.isHostMemory = device.isRemote();
  // OpenCL leaves that undefined.
  traits.sharesBuffers = device.id.kind != DeviceKind::OpenCl;
  // An MPI library keeps to the one GPU that is current when it first meets device memory.
  traits.isReadByMpi =
      isCuda(device) && std::ranges::count_if(local, isCuda) == 1 && vendors::takesCudaMemory();
  if (isCuda(device)) traits.leastOverlappedBytes = kLeastOverlappedOnGpu;
  return traits;
}

}  // namespace

void Executor::borrow(const LendingJob& job, const Settings& settings) {
  lenders_ = new Lenders(job, progress, settings.remoteTimeout);
}

void Executor::adopt(const Discovery& found) {
  found_ = found;
  std::vector<Device> all = found.chosen;
  if (found.lentCpu) all.insert(all.begin(), *found.lentCpu);
  for (const Device& device : all) {
    local.push_back(new LocalAccelerator(device, owned_.size(), progress));
    owned_.emplace_back(local.back());
    traits.push_back(traitsOf(device, all));
  }
  if (lenders_ != nullptr) adoptLent();
}

void Executor::adoptLent() {
  const size_t count = std::min(local.size() + lenders_->devices().size(), kMostDevices);
  if (count < local.size() + lenders_->devices().size())
    warn(nullptr,
         fmt::format("XMP_REMOTE_DEVICES: a program can use {} devices, so the last {} stay idle; for more, "
                     "distribute its arrays over nodes",
                     count, local.size() + lenders_->devices().size() - count));
  const Memories remote = memoryOf(count) - memoryOf(local.size());
  for (const Lenders::Lent& lent : std::span(lenders_->devices()).first(count - local.size())) {
    lenders_->enrol(owned_.size(), lent);
    owned_.push_back(std::make_unique<RemoteAccelerator>(*lenders_, lent, owned_.size() - local.size()));
    traits.push_back({.memoryBytes = lent.offer.memoryBytes,
                      .largestBuffer = lent.offer.largestBuffer,
                      .peers = remote,
                      .leastOverlappedBytes = 0,
                      .threads = lent.offer.threads,
                      .isRemote = true,
                      .isSparse = lent.offer.isCpu});
  }
}

void Executor::start(const Settings& settings) {
  hasStarted_ = true;
  const bool usesStarPu = !found_.chosen.empty();
  if (usesStarPu) startEngine(found_, settings.verbose);
  if (usesStarPu && !found_.lentCpu) cpuWorker_.emplace();
  std::vector<int> numbers;
  for (const Accelerator* each : local) numbers.push_back(each->device().id.index);
  for (size_t number = 0; number < local.size(); ++number) {
    const Device& device = local[number]->device();
    if (device.isRemote() || workerOf(device) >= 0) {
      local[number]->thread.start(numbers, usesStarPu);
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
  for (LocalAccelerator* device : local) device->thread.drain();
}

void Executor::printStatistics() const {
  if (hasStarted_ && !found_.chosen.empty()) printEngineStatistics();
}

void Executor::dismissLenders() {
  if (lenders_ != nullptr) lenders_->dismiss();
}

bool Executor::copiesRecords(size_t device) {
  return !devices[device].device().isRemote() && !traits[device].isRemote &&
         devices[device].prepare(kRecordKernel).obstacle.empty();
}

void Executor::beginBatch(bool isAwaited) {
  if (lenders_ != nullptr) lenders_->beginBatch(isAwaited);
}

void Executor::endBatch() {
  if (lenders_ != nullptr) lenders_->endBatch();
}

void Executor::run(const HostTask& task, const std::function<void()>& work) {
  for (const Event event : task.after)
    if (!traits[event.device].isRemote) {
      progress.wait(event);
    } else if (!progress.isDone(event)) {
      lenders_->await([&] { progress.wait(event); });
    }
  task.sharedLoop != nullptr&& cpuWorker_ ? cpuWorker_->run(*task.sharedLoop, work) : work();
}

std::unique_ptr<Messenger> Executor::makeMessenger() { return std::make_unique<Requests>(); }

}  // namespace xmp
