#include "streams.h"

#include <algorithm>

#include "machine.h"

namespace simulated_gpu {
namespace {

/// Guards the list, and every stream's counts and pending work.
std::mutex streamsMutex;
auto& streams = *new std::vector<Stream*>;  // Outlives exit handlers.

}  // namespace

bool Mark::isDone() const {
  const std::lock_guard lock(streamsMutex);
  return stream == nullptr || stream->done_ >= count;
}

void Mark::wait() const {
  if (stream == nullptr) return;
  Device& device = Machine::get().device(stream->device_);
  while (!isDone()) {
    const std::lock_guard running(stream->running_);
    std::unique_lock lock(streamsMutex);
    if (stream->done_ >= count) break;
    const std::function<void()> work = std::move(stream->pending_.front());
    stream->pending_.pop_front();
    lock.unlock();
    try {
      if (device.fault == cudaSuccess) work();
    } catch (const Error& error) {
      device.fault = error.code;
    }
    lock.lock();
    ++stream->done_;
  }
  require(device.fault == cudaSuccess, device.fault);
}

Stream& Stream::create(int device, bool isBlocking) {
  const std::lock_guard lock(streamsMutex);
  return *streams.emplace_back(new Stream(device, isBlocking ? Kind::Blocking : Kind::NonBlocking));
}

Stream& Stream::of(cudaStream_t handle, int device) {
  const std::lock_guard lock(streamsMutex);
  const auto found = std::ranges::find_if(streams, [&](const Stream* each) {
    return handle == nullptr ? each->kind_ == Kind::Default && each->device_ == device
                             : each == reinterpret_cast<Stream*>(handle) && !each->isDestroyed_;
  });
  if (found != streams.end()) return **found;
  require(handle == nullptr, cudaErrorInvalidResourceHandle);
  return *streams.emplace_back(new Stream(device, Kind::Default));
}

void Stream::waitForAll(int device) {
  std::vector<Mark> marks{of(nullptr, device).mark()};
  std::unique_lock lock(streamsMutex);
  for (Stream* each : streams)
    if (each->device_ == device) marks.push_back({each, each->given_});
  lock.unlock();
  for (const Mark& mark : marks) mark.wait();
}

void Stream::destroyAll(int device) {
  const std::lock_guard lock(streamsMutex);
  for (Stream* each : streams) each->isDestroyed_ |= each->device_ == device;
}

void Stream::destroy() {
  const std::lock_guard lock(streamsMutex);
  isDestroyed_ = true;
}

Mark Stream::enqueue(std::function<void()> work) {
  const std::lock_guard lock(streamsMutex);
  std::vector<Mark> earlier;
  for (Stream* other : streams)
    if (other->device_ == device_ && other->kind_ != kind_ && other->kind_ != Kind::NonBlocking &&
        kind_ != Kind::NonBlocking && other->done_ < other->given_)
      earlier.push_back({other, other->given_});
  pending_.emplace_back([earlier, work = std::move(work)] {
    for (const Mark& mark : earlier) mark.wait();
    work();
  });
  return {this, ++given_};
}

Mark Stream::mark() {
  return enqueue([] {});
}

}  // namespace simulated_gpu
