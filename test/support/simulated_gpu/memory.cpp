#include "memory.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "machine.h"

namespace simulated_gpu {
namespace {

// Each allocation starts in the middle of a window of its own, above all host addresses.
constexpr uintptr_t kFirstWindow = uintptr_t{1} << 56;
constexpr uintptr_t kWindow = uintptr_t{1} << 40;
constexpr size_t kWindows = 1 << 16;

struct Allocation {
  char* storage = nullptr;
  size_t bytes = 0;
  int device = 0;
};
struct Pinning {
  uintptr_t begin = 0;
  bool isMapped = false;
};

std::array<Allocation, kWindows> allocations;
std::mutex memoryMutex;
auto& pinnings = *new std::map<uintptr_t, Pinning>;  // By their ends. Outlives exit handlers.

void release(Allocation& allocation) {
  Machine::get().device(allocation.device).usedBytes -= allocation.bytes;
  std::free(allocation.storage);
  allocation = {};
}

Place locateOnHost(uintptr_t begin, size_t bytes) {
  const std::lock_guard lock(memoryMutex);
  const auto pinning = pinnings.upper_bound(begin);
  if (pinning == pinnings.end() || pinning->second.begin >= begin + bytes)
    return {Place::Pageable, std::bit_cast<char*>(begin)};
  if (begin < pinning->second.begin || begin + bytes > pinning->first) return {};
  return {pinning->second.isMapped ? Place::Mapped : Place::Pinned, std::bit_cast<char*>(begin)};
}

}  // namespace

void* allocateOnDevice(int device, size_t bytes) {
  if (bytes == 0) return nullptr;
  const std::lock_guard lock(memoryMutex);
  Machine& machine = Machine::get();
  require(bytes <= machine.memoryBytes - machine.device(device).usedBytes, cudaErrorMemoryAllocation);
  // Windows are taken in turn, so that a freed address stays invalid for long.
  static size_t window = 0;
  for (size_t tried = 0; allocations[window = (window + 1) % kWindows].storage != nullptr; ++tried)
    require(tried < kWindows, cudaErrorMemoryAllocation);
  void* storage = nullptr;
  require(posix_memalign(&storage, 256, bytes) == 0, cudaErrorMemoryAllocation);
  allocations[window] = {static_cast<char*>(std::memset(storage, kPoison, bytes)), bytes, device};
  Device& gpu = machine.device(device);
  gpu.peakBytes = std::max(gpu.peakBytes.load(), gpu.usedBytes += bytes);
  return std::bit_cast<void*>(kFirstWindow + (window * kWindow) + (kWindow / 2));
}

void freeOnDevice(void* address) {
  const auto number = std::bit_cast<uintptr_t>(address);
  require(locate(address, 1).kind == Place::Device && number % kWindow == kWindow / 2);
  const std::lock_guard lock(memoryMutex);
  release(allocations[(number - kFirstWindow) / kWindow]);
}

void freeAllOn(int device) {
  const std::lock_guard lock(memoryMutex);
  for (Allocation& allocation : allocations)
    if (allocation.storage != nullptr && allocation.device == device) release(allocation);
}

void pin(void* address, size_t bytes, bool isMapped) {
  require(bytes != 0);
  require(locate(address, bytes).kind == Place::Pageable, cudaErrorHostMemoryAlreadyRegistered);
  const auto begin = std::bit_cast<uintptr_t>(address);
  const std::lock_guard lock(memoryMutex);
  pinnings[begin + bytes] = {begin, isMapped};
}

size_t unpin(void* address) {
  const auto begin = std::bit_cast<uintptr_t>(address);
  const std::lock_guard lock(memoryMutex);
  const auto pinning = pinnings.upper_bound(begin);
  require(pinning != pinnings.end() && pinning->second.begin == begin, cudaErrorHostMemoryNotRegistered);
  return pinnings.extract(pinning).key() - begin;
}

Place locate(const void* address, size_t bytes) {
  const auto begin = std::bit_cast<uintptr_t>(address);
  if (begin < kFirstWindow) return locateOnHost(begin, bytes);
  const size_t window = (begin - kFirstWindow) / kWindow;
  if (window >= kWindows) return {};
  const Allocation& allocation = allocations[window];
  const size_t offset = (begin % kWindow) - (kWindow / 2);
  if (offset >= allocation.bytes || bytes > allocation.bytes - offset) return {};
  return {Place::Device, allocation.storage + offset, allocation.device};
}

}  // namespace simulated_gpu
