#include "backend/remote/lent_node.h"

#include <utility>

#include "backend/remote/cpu_driver.h"
#include "backend/remote/messages.h"
#include "backend/remote/symbols.h"

namespace xmp {
namespace {

/// In the address of a message, the buffer is the other rank and the offset is the channel.
DeviceAddress addressOfMessage(const order::Transfer& transfer) {
  return {static_cast<uintptr_t>(transfer.rank), transfer.channel};
}

/// The one constructor of the object that nvcc has made. A lender has run none of the program's.
void registerWithCuda(const xmp_rt_kernel& kernel) {
  static std::set<const void*> registered;
  if (kernel.cuda == nullptr) return;
  const void* entry = kernel.cuda[kCudaConstructor];
  if (registered.insert(entry).second) (*static_cast<void (*const*)()>(entry))();
}

}  // namespace

void LentNode::carryOut(const Batch& batch) {
  batch_ = &batch;
  kernels_ = 0;
  for (const order::Order& order : wire::decode<std::vector<order::Order>>(batch.body.parts.front().orders))
    std::visit([this](const auto& each) { carryOut(each); }, order);
}

Event LentNode::submit(Task task) {
  if (task.device != network()) return Executor::submit(std::move(task));
  const auto* upload = std::get_if<Upload>(&task.command);
  const DeviceAddress other = upload != nullptr ? upload->to : std::get<Download>(task.command).from;
  return outside.transfer(task, {static_cast<int>(other.buffer), static_cast<int>(other.offset)});
}

Interval LentNode::nextStage(Index bytes, bool sends) {
  constexpr size_t kStages = 8;
  auto& ring = stages_[sends ? 1 : 0];
  if (ring.size() < kStages) ring.push_front(std::make_unique_for_overwrite<char[]>(kLargestMessage));
  std::ranges::rotate(ring, ring.begin() + 1);
  return addressesOf(ring.back().get(), bytes);
}

void LentNode::carryOut(const order::Transfer& transfer) {
  const bool isStaged = !traits[transfer.device].isHostMemory;
  const Interval bytes = isStaged ? nextStage(transfer.bytes, transfer.sends)
                                  : Interval{0, transfer.bytes}.shift(transfer.place.flat());
  if (transfer.sends) {
    if (isStaged) graph_.download(transfer.device, "", {transfer.place, bytes});
    graph_.add({network(), Stream::Uploads, Upload{bytes, addressOfMessage(transfer)}});
  } else {
    graph_.add({network(), Stream::Downloads, Download{addressOfMessage(transfer), bytes}});
    if (isStaged) graph_.upload(transfer.device, "", {bytes, transfer.place});
  }
}

void LentNode::carryOut(const order::Copy& copy) { graph_.add({copy.device, Stream::Uploads, copy.copy}); }

void LentNode::carryOut(const order::Move& move) { graph_.add({move.device, Stream::Kernels, move.blocks}); }

void LentNode::carryOut(const order::Release& release) {
  frees_.push_back(graph_.add({release.device, Stream::Housekeeping, release.buffer}));
}

void LentNode::carryOut(const order::Run& run) {
  static constexpr xmp_rt_site kUnknownSite{"a library's loop", 0};
  const auto* site = static_cast<const xmp_rt_site*>(addressOf(run.site));
  const auto record = std::make_shared<std::string>(recordBytes(batch_->body.fields), '\0');
  KernelCall call{.site = site != nullptr ? site : &kUnknownSite,
                  .kernel = static_cast<const xmp_rt_kernel*>(addressOf(run.kernel)),
                  .values = batch_->values[run.values],
                  .pointers = run.pointers,
                  .indices = run.indices,
                  .grid = run.grid,
                  .results = addressesOf(record->data(), std::ssize(*record)),
                  .domains = run.domains,
                  .pool = run.pool,
                  .fields = batch_->body.fields,
                  .terms = run.terms};
  Task task{run.device, Stream::Kernels, std::move(call)};
  for (const auto& [buffer, bytes, writes] : run.accesses)
    task.accesses.push_back({bytes, writes, static_cast<int>(run.device), buffer});
  task.done = [this, record, batch = batch_->number, kernel = kernels_++, device = run.device,
               planned = now()](const Timing& timing) {
    const double waited = timing.start - std::max(planned, std::exchange(lastEnds_[device], timing.end));
    outside.report(
        kernel,
        {batch,
         {{0, static_cast<float>(timing.end - timing.start), static_cast<float>(std::max(waited, 0.0))}},
         *record});
  };
  graph_.add(std::move(task));
}

void LentNode::carryOut(const order::Start& /*start*/) {
  Discovery found = discoverDevices(settings_, host_);
  // The thread that drives a device needs a core of its own.
  const int threads =
      settings_.cpuWorkers.value_or(std::max(host_.cores - static_cast<int>(found.chosen.size()), 1));
  const bool pins = settings_.pinsThreads && std::ssize(host_.ownCores) == threads;
  found.lentCpu =
      describeCpu(threads, pins ? host_.ownCores : std::vector<int>(), host_.memoryBytes, isComputing_);
  adopt(found);
  start(settings_);
  lastEnds_.resize(devices.size());
  message::Offer offer{buildOfProcess(), {}};
  for (size_t number = 0; number < devices.size(); ++number) {
    const Device& device = devices[number].device();
    offer.devices.push_back({device.name, device.isCpu, device.id.kind != DeviceKind::OpenCl,
                             device.memoryBytes, device.largestBuffer, device.likelySpeed,
                             number == 0 ? threads : 1, traits[number].peers});
  }
  traits.push_back({.isRemote = true});
  outside.answer(wire::encode(offer));
}

void LentNode::carryOut(const order::Echo& /*echo*/) { outside.answer(""); }

void LentNode::carryOut(const order::Prepare& prepare) {
  const auto* kernel = static_cast<const xmp_rt_kernel*>(addressOf(prepare.kernel));
  std::vector<Accelerator::Readiness> all;
  for (Accelerator& device : devices) {
    if (kernel != nullptr && device.device().id.kind == DeviceKind::Cuda) registerWithCuda(*kernel);
    all.push_back(kernel != nullptr ? device.prepare(*kernel)
                                    : Accelerator::Readiness{
                                          "it is in a library that a lender has not loaded, or has another "
                                          "build of; link the program with that library"});
  }
  outside.answer(wire::encode(all));
}

void LentNode::carryOut(const order::Allocate& allocate) {
  graph_.wait(std::exchange(frees_, {}));
  outside.answer(wire::encode(devices[allocate.device].allocate(allocate.bytes)));
}

void LentNode::carryOut(const order::Locate& locate) {
  outside.answer(wire::encode(devices[locate.device].addressOf(locate.buffer)));
}

}  // namespace xmp
