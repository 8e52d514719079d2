#include "backend/accelerator.h"

#include <starpu.h>

#include <utility>

#include "backend/starpu/engine.h"
#include "base/messages.h"
#include "base/report/trace.h"

namespace xmp {
namespace {

/// Of waking a thread, which timing back-to-back commands does not show.
constexpr double kWakeSeconds = 10e-6;
/// Of a link to another machine, until a large transfer has been timed.
constexpr double kNetworkSecondsPerByte = 1e-9;
/// The compiler keeps a loop with a larger reduction off devices.
constexpr Index kMostReducedBytes = 4096;
/// One group gathers the others' results, unless they are so large that several had better start on it.
constexpr Index kMostGatheredBytes = 1 << 18;
constexpr Index kGatherers = 32;

}  // namespace

Accelerator::Accelerator(Device device, size_t number) : device_(std::move(device)), number_(number) {
  const std::string id = fmt::format("{}:{}", nameOf(device_.id.kind), device_.id.index);
  Trace::get().nameTrack(Trace::deviceTrack(number), fmt::format("{} ({})", id, device_.name));
  if (!device_.isRemote) {
    occupyWorker(device_, queue_);
    queue_.push([this] { driver_ = device_.makeDriver(); });
    return;
  }
  driver_ = device_.makeDriver();
  secondsPerByte_ = kNetworkSecondsPerByte;
  bypass_.emplace();
  for (Queue* queue : {&queue_, &bypass_->inward, &bypass_->outward})
    std::thread(&Queue::serve, queue).detach();
  Trace::get().nameTrack(Trace::bypassTrack(number, true), "seams to " + id);
  Trace::get().nameTrack(Trace::bypassTrack(number, false), "seams from " + id);
}

const Accelerator::Readiness& Accelerator::prepare(const xmp_rt_kernel& kernel) {
  const auto [entry, isNew] = readiness_.try_emplace(&kernel);
  Readiness& readiness = entry->second;
  if (!isNew) return readiness;
  queue_.push([&] { readiness.obstacle = driver_->build(kernel); }).wait();
  if (readiness.obstacle.empty() && !reserve(kMostReducedBytes))
    readiness.obstacle = "the device has no memory left";

  if (!readiness.obstacle.empty()) return readiness;
  queue_.push([&] { readiness.resident = driver_->residentGrid(kernel); }).wait();

  KernelCall call{&kernel};
  // Ones, since a loop's step may be among them.
  for (const int bytes : std::span(kernel.value_bytes, kernel.values))
    call.values.emplace_back(bytes, '\0')[0] = 1;
  call.pointers.resize(kernel.arrays + kernel.reductions);
  // PoCL's remote driver would not send arguments that are all zeros.
  call.indices = {1, 1};
  call.grid = {readiness.resident.threads, {1, 1}};
  readiness.latency = readiness.emptySeconds = 1;
  for (int round = 0; round < 3 && readiness.obstacle.empty(); ++round) {
    const double pushed = now();
    queue_
        .push([&] {
          const double start = now();
          const std::string error = launch(call);
          readiness.emptySeconds = std::min(readiness.emptySeconds, now() - start);
          if (!error.empty()) readiness.obstacle = "its kernel did not start: " + error;
        })
        .wait();
    readiness.latency = std::min(readiness.latency, now() - pushed + kWakeSeconds);
  }
  return readiness;
}

uintptr_t Accelerator::allocate(Index bytes) {
  uintptr_t buffer = 0;
  // StarPU aborts on a request that OpenCL calls too large.
  if (bytes <= device_.largestBuffer) queue_.push([&] { buffer = device_.memory->allocate(bytes); }).wait();
  return buffer;
}

Event Accelerator::free(uintptr_t buffer, Index bytes) {
  return queue_.push([=, this] { device_.memory->free(buffer, bytes); });
}

bool Accelerator::reserve(Index bytes) {
  if (bytes <= scratchBytes_) return true;
  const uintptr_t larger = allocate(bytes);
  if (larger == 0) return false;
  queue_.push([this, larger, oldBytes = std::exchange(scratchBytes_, bytes)] {
    if (scratch_ != 0) device_.memory->free(scratch_, oldBytes);
    scratch_ = larger;
  });
  return true;
}

bool Accelerator::enlarge(Room& room, Index bytes) {
  if (bytes <= room.bytes) return true;
  if (room.buffer != 0) free(room.buffer, room.bytes);
  room.buffer = allocate(bytes);
  room.bytes = room.buffer != 0 ? bytes : 0;
  return room.buffer != 0;
}

void* Accelerator::mappedRoom(Index bytes) {
  if (bytes <= std::ssize(mappedRoom_)) return mappedRoom_.data();
  void* memory = nullptr;
  queue_.push([&] { memory = driver_->allocateMapped(bytes); }).wait();
  if (memory != nullptr) mappedRoom_ = std::span(static_cast<char*>(memory), bytes);
  return memory;
}

bool Accelerator::reaches(const Device& other) {
  const auto [entry, isNew] = reaches_.try_emplace(other.id.index);
  if (isNew) queue_.push([&, &known = entry->second] { known = driver_->reach(other.id.index); }).wait();
  return entry->second;
}

// Pinning may fail, as where the program has pinned the memory itself. That costs only speed.
Event Accelerator::pin(Interval bytes) {
  return queue_.push([bytes, this] {
    if (starpu_memory_pin(pointerTo(bytes.begin), bytes.size()) == 0) pinned_.insert(bytes.begin);
  });
}

Event Accelerator::unpin(Interval bytes) {
  return queue_.push([bytes, this] {
    if (pinned_.erase(bytes.begin) != 0) starpu_memory_unpin(pointerTo(bytes.begin), bytes.size());
  });
}

void Accelerator::note(const char* name, const Transfer& transfer, double start, int track) {
  Trace::get().add({track, transfer.isUpload ? "to device" : "from device", name, 0, "bytes", transfer.bytes,
                    start, now()});
}

void Accelerator::transfer(const char* name, const Transfer& transfer) {
  constexpr Index kLarge = 1 << 20;
  const double start = now();
  device_.memory->transfer(transfer);
  const double seconds = now() - start;
  if (transfer.bytes >= kLarge) secondsPerByte_ = seconds / static_cast<double>(transfer.bytes);
  if (transfer.isUpload) next_.uploadSeconds += seconds;
  if (transfer.isUpload) next_.uploadBytes += transfer.bytes;
  note(name, transfer, start, Trace::deviceTrack(number_));
}

Event Accelerator::send(const char* name, const Transfer& upload, Events after, std::shared_ptr<void> owner) {
  return (isDiverted_ ? bypass_->inward : queue_)
      .push([=, this, isAside = isDiverted_, after = std::move(after), owner = std::move(owner)] {
        waitFor(after);
        if (!isAside) return transfer(name, upload);
        const double start = now();
        device_.memory->beginAside(upload)();
        note(name, upload, start, Trace::bypassTrack(number_, true));
      });
}

Event Accelerator::upload(const char* name, Interval from, DeviceAddress to, Events after) {
  return send(name, {pointerTo(from.begin), to, from.size(), true}, std::move(after), nullptr);
}

Event Accelerator::upload(const char* name, std::vector<char> bytes, DeviceAddress to) {
  const auto owner = std::make_shared<std::vector<char>>(std::move(bytes));
  return send(name, {owner->data(), to, std::ssize(*owner), true}, {}, owner);
}

Event Accelerator::download(const char* name, DeviceAddress from, Interval to, Meter* meter) {
  const Transfer wanted{pointerTo(to.begin), from, to.size(), false};
  if (!isDiverted_)
    return queue_.push([=, this] {
      const double start = now();
      transfer(name, wanted);
      if (meter != nullptr) *meter += now() - start + kWakeSeconds;
    });
  // It is asked for ahead of the kernel, since a busy device may not get round to it.
  const auto finish = std::make_shared<std::function<void()>>();
  const Event begun = queue_.push([=, this] { *finish = device_.memory->beginAside(wanted); });
  return bypass_->outward.push([=, this] {
    begun.wait();
    const double start = now();
    (*finish)();
    note(name, wanted, start, Trace::bypassTrack(number_, false));
  });
}

void Accelerator::divert() {
  isDiverted_ = true;
  bypass_->inward.push([earlier = queue_.push([] {})] { earlier.wait(); });
}

void Accelerator::rejoin() {
  queue_.push([this, aside = Events{bypass_->inward.push([] {}), bypass_->outward.push([] {})}] {
    const double start = now();
    waitFor(aside);
    next_.uploadSeconds += now() - start;
  });
}

Event Accelerator::move(DeviceAddress from, DeviceAddress to, Index bytes) {
  return queue_.push([=, this] { device_.memory->move(from, to, bytes); });
}

void Accelerator::copyPacked(const Pattern& pattern, DeviceAddress zero, bool toScratch) {
  std::vector<Driver::BlockCopy> blocks;
  for (auto [block, dense] : rectanglesOf(pattern)) {
    block.begin += zero.offset;
    blocks.push_back(toScratch ? Driver::BlockCopy{zero.buffer, scratch_, block, dense}
                               : Driver::BlockCopy{scratch_, zero.buffer, dense, block});
  }
  const std::string error = driver_->copy(blocks);
  if (!error.empty()) fail(nullptr, "packing shadows failed on {}: {}", device_.name, error);
}

Event Accelerator::pack(const char* name, Pattern pattern, DeviceAddress zero, Meter* meter) {
  return queue_.push([=, this, pattern = std::move(pattern)] {
    const double start = now();
    std::vector<char> packed(bytesOf(pattern));
    copyPacked(pattern, zero, true);
    transfer(name, {packed.data(), {scratch_}, std::ssize(packed), false});
    xmp::unpack(pattern, packed.data());
    if (meter != nullptr) *meter += now() - start + kWakeSeconds;
  });
}

Event Accelerator::unpack(const char* name, Pattern pattern, DeviceAddress zero) {
  std::vector<char> packed(bytesOf(pattern));
  xmp::pack(pattern, packed.data());
  return queue_.push([=, this, pattern = std::move(pattern), packed = std::move(packed)]() mutable {
    transfer(name, {packed.data(), {scratch_}, std::ssize(packed), true});
    copyPacked(pattern, zero, false);
  });
}

std::string Accelerator::launch(KernelCall& call) {
  for (DeviceAddress& partial : std::span(call.pointers).last(call.kernel->reductions))
    partial.buffer = scratch_;
  return driver_->run(call);
}

Event Accelerator::run(const xmp_rt_site& site, KernelCall call, std::span<char> results,
                       std::function<void(const Timing&)> done) {
  return queue_.push([=, this, &site, call = std::move(call), done = std::move(done)]() mutable {
    next_.start = now();
    std::string error;
    while (true) {
      call.isFollowed = !results.empty() && call.grid.groupCount() > 1;
      error = launch(call);
      if (!error.empty() || !call.isFollowed) break;
      call.earlier = call.grid.groupCount();
      call.indices = {};
      call.grid.groups = {call.earlier * std::ssize(results) > kMostGatheredBytes && call.earlier > kGatherers
                              ? kGatherers
                              : 1,
                          1};
    }
    if (!error.empty()) fail(&site, "this loop's kernel failed on {}: {}", device_.name, error);
    if (!results.empty()) transfer("results", {results.data(), {scratch_}, std::ssize(results), false});
    next_.end = now();
    done(std::exchange(next_, {}));
  });
}

}  // namespace xmp
