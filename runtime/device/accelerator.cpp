#include "device/accelerator.h"

#include <fmt/core.h>
#include <starpu.h>

#include <utility>

#include "core/messages.h"
#include "device/engine.h"
#include "report/trace.h"

namespace xmp {
namespace {

/// Of waking a thread, which timing back-to-back commands does not show.
constexpr double kWakeSeconds = 10e-6;
/// The compiler keeps a loop with a larger reduction off devices.
constexpr Index kMostReducedBytes = 4096;
/// One group gathers the others' results, unless they are so large that several had better start on it.
constexpr Index kMostGatheredBytes = 1 << 18;
constexpr Index kGatherers = 32;

}  // namespace

Accelerator::Accelerator(Device device, size_t number) : device_(std::move(device)), number_(number) {
  Trace::get().nameTrack(Trace::deviceTrack(number),
                         fmt::format("{}:{} ({})", nameOf(device_.id.kind), device_.id.index, device_.name));
  occupyWorker(device_, queue_);
  queue_.push([this] {
    driver_ = device_.id.kind == DeviceKind::Cuda ? makeCudaDriver() : makeOpenClDriver(device_.id.index);
  });
}

const Accelerator::Readiness& Accelerator::prepare(const xmp_rt_kernel& kernel) {
  const auto [entry, isNew] = readiness_.try_emplace(&kernel);
  Readiness& readiness = entry->second;
  if (!isNew) return readiness;
  queue_.push([&] { readiness.obstacle = driver_->build(kernel); }).wait();
  if (readiness.obstacle.empty() && !reserve(kMostReducedBytes))
    readiness.obstacle = "the device has no memory left";

  const bool steals = readiness.obstacle.empty() && kernel.task_words != 0;
  if (steals) queue_.push([&] { readiness.resident = driver_->residentGrid(kernel); }).wait();

  KernelCall call{&kernel};
  // Ones, since a loop's step may be among them.
  for (const int bytes : std::span(kernel.value_bytes, kernel.values))
    call.values.emplace_back(bytes, '\0')[0] = 1;
  call.pointers.resize(kernel.arrays + kernel.reductions);
  call.grid = {{steals ? readiness.resident.threads[0] : kernel.group_threads, 1}, {1, 1}};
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
  if (bytes <= device_.largestBuffer)
    queue_.push([&] { buffer = starpu_malloc_on_node_flags(device_.memoryNode, bytes, 0); }).wait();
  return buffer;
}

Ticket Accelerator::free(uintptr_t buffer, Index bytes) {
  return queue_.push([=, this] { starpu_free_on_node_flags(device_.memoryNode, buffer, bytes, 0); });
}

bool Accelerator::reserve(Index bytes) {
  if (bytes <= scratchBytes_) return true;
  const uintptr_t larger = allocate(bytes);
  if (larger == 0) return false;
  queue_.push([this, larger, oldBytes = std::exchange(scratchBytes_, bytes)] {
    if (scratch_ != 0) starpu_free_on_node_flags(device_.memoryNode, scratch_, oldBytes, 0);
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

// Pinning may fail, which costs only speed.
Ticket Accelerator::pin(Interval bytes) {
  return queue_.push([bytes] { starpu_memory_pin(pointerTo(bytes.begin), bytes.size()); });
}

Ticket Accelerator::unpin(Interval bytes) {
  return queue_.push([bytes] { starpu_memory_unpin(pointerTo(bytes.begin), bytes.size()); });
}

void Accelerator::transfer(const char* name, void* host, DeviceAddress there, Index bytes, bool isUpload) {
  constexpr Index kLarge = 1 << 20;
  const auto here = reinterpret_cast<uintptr_t>(host);
  const double start = now();
  if (isUpload) {
    starpu_interface_copy(here, 0, STARPU_MAIN_RAM, there.buffer, there.offset, device_.memoryNode, bytes,
                          nullptr);
  } else {
    starpu_interface_copy(there.buffer, there.offset, device_.memoryNode, here, 0, STARPU_MAIN_RAM, bytes,
                          nullptr);
  }
  const double end = now();
  if (bytes >= kLarge) secondsPerByte_ = (end - start) / static_cast<double>(bytes);
  if (isUpload) next_.uploadSeconds += end - start;
  if (isUpload) next_.uploadBytes += bytes;
  Trace::get().add({Trace::deviceTrack(number_), isUpload ? "to device" : "from device", name, 0, "bytes",
                    bytes, start, end});
}

Ticket Accelerator::upload(const char* name, Interval from, DeviceAddress to, Tickets after) {
  return queue_.push([=, this, after = std::move(after)] {
    waitFor(after);
    transfer(name, pointerTo(from.begin), to, from.size(), true);
  });
}

Ticket Accelerator::upload(const char* name, std::vector<char> bytes, DeviceAddress to) {
  return queue_.push([=, this, bytes = std::move(bytes)]() mutable {
    transfer(name, bytes.data(), to, std::ssize(bytes), true);
  });
}

Ticket Accelerator::download(const char* name, DeviceAddress from, Interval to, Meter* meter) {
  return queue_.push([=, this] {
    const double start = now();
    transfer(name, pointerTo(to.begin), from, to.size(), false);
    if (meter != nullptr) *meter += now() - start + kWakeSeconds;
  });
}

Ticket Accelerator::move(DeviceAddress from, DeviceAddress to, Index bytes) {
  return queue_.push([=, node = device_.memoryNode] {
    starpu_interface_copy(from.buffer, from.offset, node, to.buffer, to.offset, node, bytes, nullptr);
  });
}

void Accelerator::copyPacked(const Pattern& pattern, DeviceAddress zero, bool toScratch) {
  std::vector<Driver::BlockCopy> blocks;
  Index packed = 0;
  for (Strided block : pattern) {
    const Strided dense{std::exchange(packed, packed + block.bytes()), block.width, block.rows, block.width,
                        block.planes};
    block.begin += zero.offset;
    blocks.push_back(toScratch ? Driver::BlockCopy{zero.buffer, scratch_, block, dense}
                               : Driver::BlockCopy{scratch_, zero.buffer, dense, block});
  }
  const std::string error = driver_->copy(blocks);
  if (!error.empty()) fail(nullptr, fmt::format("packing shadows failed on {}: {}", device_.name, error));
}

Ticket Accelerator::pack(const char* name, Pattern pattern, DeviceAddress zero, Meter* meter) {
  return queue_.push([=, this, pattern = std::move(pattern)] {
    const double start = now();
    std::vector<char> packed(bytesOf(pattern));
    copyPacked(pattern, zero, true);
    transfer(name, packed.data(), {scratch_}, std::ssize(packed), false);
    xmp::unpack(pattern, packed.data());
    if (meter != nullptr) *meter += now() - start + kWakeSeconds;
  });
}

Ticket Accelerator::unpack(const char* name, Pattern pattern, DeviceAddress zero) {
  std::vector<char> packed(bytesOf(pattern));
  xmp::pack(pattern, packed.data());
  return queue_.push([=, this, pattern = std::move(pattern), packed = std::move(packed)]() mutable {
    transfer(name, packed.data(), {scratch_}, std::ssize(packed), true);
    copyPacked(pattern, zero, false);
  });
}

std::string Accelerator::launch(KernelCall& call) {
  for (DeviceAddress& partial : std::span(call.pointers).last(call.kernel->reductions))
    partial.buffer = scratch_;
  return driver_->run(call);
}

Ticket Accelerator::run(const xmp_rt_site& site, KernelCall call, std::span<char> results,
                        std::function<void(const Timing&)> done) {
  return queue_.push([=, this, &site, call = std::move(call), done = std::move(done)]() mutable {
    next_.start = now();
    std::string error = launch(call);
    while (error.empty() && !results.empty() && call.grid.groupCount() > 1) {
      call.earlier = call.grid.groupCount();
      call.indices = {};
      call.grid.groups = {call.earlier * std::ssize(results) > kMostGatheredBytes && call.earlier > kGatherers
                              ? kGatherers
                              : 1,
                          1};
      error = launch(call);
    }
    if (!error.empty()) fail(&site, fmt::format("this loop's kernel failed on {}: {}", device_.name, error));
    if (!results.empty()) transfer("results", results.data(), {scratch_}, std::ssize(results), false);
    next_.end = now();
    done(std::exchange(next_, {}));
  });
}

}  // namespace xmp
