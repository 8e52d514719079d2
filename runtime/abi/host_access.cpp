// Host code acquires what it is about to use.
#include <malloc.h>

#include <cstring>
#include <unordered_map>

#include "abi/process.h"
#include "footprint.hpp"

using namespace xmp;

namespace {

/// Anything but a read is a write.
xmp_rt_use useOf(int write) { return write != 0 ? XMP_RT_WRITE : XMP_RT_READ; }

Interval bytesAt(Index origin, xmp_rt_range offsets) {
  return Range(offsets.low, offsets.high).bounded() ? Interval{offsets.low, offsets.high + 1}.shift(origin)
                                                    : kAnywhere;
}

void acquire(Interval bytes, xmp_rt_use use) {
  if (Workers* workers = Process::mainWorkers()) workers->memory.acquire(bytes, use);
}

void acquirePart(Interval object, Interval part, xmp_rt_use use) {
  acquire(object.intersect(part), part == kAnywhere ? useOf(use) : use);
}

/// The bytes of a block from malloc.
Interval blockOf(void* pointer) {
  return pointer == nullptr ? Interval{}
                            : addressesOf(pointer, static_cast<Index>(malloc_usable_size(pointer)));
}

/// The latest reported size of the block at each address.
struct Blocks {
  std::mutex mutex;
  std::unordered_map<Index, Interval> byAddress;
};

Blocks& reportedBlocks() {
  static auto& known = *new Blocks;  // Outlives the program's exit handlers.
  return known;
}

}  // namespace

xmp_rt_range xmp_rt_operate(xmp_rt_range left, int op, xmp_rt_range right) {
  const Range result = operate({left.low, left.high}, op, {right.low, right.high});
  return {result.low, result.high};
}

void xmp_rt_host_array(const xmp_rt_array* array, xmp_rt_range offsets, xmp_rt_use use) {
  acquirePart(addressesOf(array->data, array->bytes), bytesAt(addressesOf(array->origin, 0).begin, offsets),
              use);
}

void xmp_rt_host_object(xmp_rt_index address, xmp_rt_index bytes, xmp_rt_range offsets, xmp_rt_use use) {
  acquirePart({address, address + bytes}, bytesAt(address, offsets), use);
}

void xmp_rt_host_pointer(xmp_rt_index address, xmp_rt_range offsets, xmp_rt_use use) {
  const Workers* workers = Process::mainWorkers();
  if (workers == nullptr || address == 0) return;
  if (bytesAt(address, offsets) != kAnywhere) return acquire(bytesAt(address, offsets), use);
  // It may point just past its object.
  const Lifetimes& lifetimes = workers->memory.residency.lifetimes;
  acquire(lifetimes.replicatedThrough(address).hull(lifetimes.replicatedAround(address - 1)), useOf(use));
  xmp_rt_host_any(use != XMP_RT_READ ? 1 : 0);
}

void xmp_rt_note_block(xmp_rt_index address) {
  const std::scoped_lock lock(reportedBlocks().mutex);
  reportedBlocks().byAddress[address] = blockOf(pointerTo(address));
}

void xmp_rt_host_block(xmp_rt_index address, xmp_rt_use use) {
  const std::scoped_lock lock(reportedBlocks().mutex);
  acquire(reportedBlocks().byAddress[address], use);
}

void xmp_rt_host_string(xmp_rt_index address) {
  Workers* workers = Process::mainWorkers();
  while (workers != nullptr && address != 0) {
    const Index resident = workers->memory.residency.nextResident(address);
    if (resident == XMP_RT_FAR || std::memchr(pointerTo(address), 0, resident - address) != nullptr) return;
    const Interval rest{resident, workers->memory.residency.find(resident)->span().end};
    workers->memory.acquire(rest, XMP_RT_READ);
    if (std::memchr(pointerTo(resident), 0, rest.size()) != nullptr) return;
    address = rest.end;
  }
}

void xmp_rt_host_any(int write) {
  if (Process::mainWorkers() == nullptr) return;
  const Process::Locked process = Process::lockedAt(nullptr);
  process->workers.memory.shadows.finish();
  process->workers.memory.residency.acquireUnreplicated(write != 0);
  xmp_rt_wait();
}

void xmp_rt_host_all(int write) {
  acquire(kAnywhere, useOf(write));
  xmp_rt_host_any(write);
}

void xmp_rt_wait() {
  if (Process::mainWorkers() == nullptr) return;
  Process::get().collectives.yieldExposed();
  Process::get().workers.wait();
}

void xmp_rt_release(xmp_rt_index address, xmp_rt_index bytes, int kept) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return;
  const Interval block{address, address + bytes};
  if (kept != 0) workers->memory.acquire(block, XMP_RT_READ);
  workers->memory.residency.discard(block);
}

void xmp_rt_free(void* pointer) {
  if (Workers* workers = Process::mainWorkers()) {
    Process::get().arrays.forgetIn(blockOf(pointer));
    workers->memory.residency.discard(blockOf(pointer));
  }
  std::free(pointer);
}

void* xmp_rt_realloc(void* pointer, unsigned long bytes) {
  if (Workers* workers = Process::mainWorkers()) {
    workers->memory.acquire(blockOf(pointer), XMP_RT_READ);
    workers->memory.residency.discard(blockOf(pointer));
  }
  return std::realloc(pointer, bytes);
}
