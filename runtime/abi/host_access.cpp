// Host code acquires what it is about to use.
#include <malloc.h>

#include <cstring>

#include "abi/process.h"
#include "footprint.hpp"
#include "memory/blocks/blocks.h"

using namespace xmp;

namespace {

Interval bytesAt(Index origin, xmp_rt_range offsets) {
  return Range(offsets.low, offsets.high).bounded() ? Interval{offsets.low, offsets.high + 1}.shift(origin)
                                                    : kAnywhere;
}

void acquire(Interval bytes, xmp_rt_use use) {
  const auto work = [&] { Process::get().workers.memory.acquire(bytes, use); };
  if (Workers* workers = Process::mainWorkers()) workers->forHostCode({}, std::cref(work));
}

void acquirePart(Interval object, Interval part, xmp_rt_use use) {
  Workers* workers = Process::mainWorkers();
  if (part != kAnywhere) return acquire(object.intersect(part), use);
  if (workers == nullptr) return;
  // Faults can tell which of its bytes are used.
  workers->forHostCode({}, [&] {
    workers->memory.shadows.finish(object);
    workers->memory.residency.handOver(use != XMP_RT_READ, object);
  });
}

/// The bytes of a block from malloc.
Interval blockOf(void* pointer) {
  if (pointer == nullptr) return {};
  // The allocator's own answer may lie on a closed page.
  const Interval noted = blocks::allocatedAround(addressesOf(pointer, 0).begin);
  return noted.empty() ? addressesOf(pointer, static_cast<Index>(malloc_usable_size(pointer))) : noted;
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
  const Interval bytes = bytesAt(address, offsets);
  if (address != 0) bytes != kAnywhere ? acquire(bytes, use) : xmp_rt_host_any(use != XMP_RT_READ ? 1 : 0);
}

void xmp_rt_host_string(xmp_rt_index address) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return;
  const std::lock_guard working(workers->memory.gate);
  workers->chain.run();
  while (address != 0) {
    const Index resident = workers->memory.residency.nextResident(address);
    if (resident == XMP_RT_FAR || std::memchr(pointerTo(address), 0, resident - address) != nullptr) return;
    const Interval rest{resident, workers->memory.residency.find(resident)->span().end};
    workers->memory.acquire(rest, XMP_RT_READ);
    if (std::memchr(pointerTo(resident), 0, rest.size()) != nullptr) return;
    address = rest.end;
  }
}

void xmp_rt_host_any(int write) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return;
  const Process::Locked process = Process::lockedAt(nullptr);
  workers->forHostCode({}, [&] {
    workers->memory.shadows.finish();
    process->collectives.yieldExposed();
    workers->memory.residency.handOver(write != 0);
    // With protection, the clocks wait by themselves.
    if (!workers->memory.residency.protection.isOn) workers->calls.waitForAll();
  });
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
  if (Workers* workers = Process::mainWorkers();
      workers != nullptr && !workers->memory.residency.held.empty())
    workers->memory.acquire(blockOf(pointer), XMP_RT_WRITE);
  if (Workers* workers = Process::mainWorkers();
      workers != nullptr && (blocks::isActive() || Process::get().arrays.hasAllocated())) {
    const Interval block = blockOf(pointer);
    Process::get().arrays.forgetIn(block);
    if (blocks::isActive()) workers->memory.residency.discard(block);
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
