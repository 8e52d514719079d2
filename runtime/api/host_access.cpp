// Host code's announcements of what it is about to use.
#include <malloc.h>

#include <cstring>
#include <unordered_map>

#include "api/array.h"
#include "api/process.h"
#include "survey.hpp"

using namespace xmp;

namespace {

/// Anything but a read is a write.
xmp_rt_use useOf(int write) { return write != 0 ? XMP_RT_WRITE : XMP_RT_READ; }

Interval bytesAt(Index origin, xmp_rt_range offsets) {
  return Range(offsets.low, offsets.high).bounded() ? Interval{offsets.low, offsets.high + 1}.shift(origin)
                                                    : kAnywhere;
}

void announce(Interval bytes, xmp_rt_use use) {
  if (Workers* workers = Process::announced()) workers->useOnHost(bytes, use);
}

void announcePart(Interval object, Interval part, xmp_rt_use use) {
  announce(object.intersect(part), part == kAnywhere ? useOf(use) : use);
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
  announcePart(addressesOf(array->data, array->bytes), bytesAt(addressesOf(array->origin, 0).begin, offsets),
               use);
}

void xmp_rt_host_object(xmp_rt_index address, xmp_rt_index bytes, xmp_rt_range offsets, xmp_rt_use use) {
  announcePart({address, address + bytes}, bytesAt(address, offsets), use);
}

void xmp_rt_host_pointer(xmp_rt_index address, xmp_rt_range offsets, xmp_rt_use use) {
  const Workers* workers = Process::announced();
  if (workers == nullptr || address == 0) return;
  if (bytesAt(address, offsets) != kAnywhere) return announce(bytesAt(address, offsets), use);
  // It may point just past its object.
  const Lifetimes& lifetimes = workers->residency.lifetimes;
  announce(lifetimes.replicatedThrough(address).hull(lifetimes.replicatedAround(address - 1)), useOf(use));
  xmp_rt_host_any(use != XMP_RT_READ ? 1 : 0);
}

void xmp_rt_note_block(xmp_rt_index address) {
  const std::scoped_lock lock(reportedBlocks().mutex);
  reportedBlocks().byAddress[address] = blockOf(pointerTo(address));
}

void xmp_rt_host_block(xmp_rt_index address, xmp_rt_use use) {
  const std::scoped_lock lock(reportedBlocks().mutex);
  announce(reportedBlocks().byAddress[address], use);
}

void xmp_rt_host_string(xmp_rt_index address) {
  Workers* workers = Process::announced();
  while (workers != nullptr && address != 0) {
    const Index abroad = workers->residency.nextResident(address);
    if (abroad == XMP_RT_FAR || std::memchr(pointerTo(address), 0, abroad - address) != nullptr) return;
    const Interval rest{abroad, workers->residency.find(abroad)->span().end};
    workers->useOnHost(rest, XMP_RT_READ);
    if (std::memchr(pointerTo(abroad), 0, rest.size()) != nullptr) return;
    address = rest.end;
  }
}

void xmp_rt_host_any(int write) {
  Workers* workers = Process::announced();
  if (workers == nullptr) return;
  const std::lock_guard working(workers->gate);
  workers->shadows.finish();
  workers->residency.acquireUnreplicated(write != 0);
  xmp_rt_wait();
}

void xmp_rt_host_all(int write) {
  announce(kAnywhere, useOf(write));
  xmp_rt_host_any(write);
}

void xmp_rt_wait() {
  Workers* workers = Process::announced();
  if (workers == nullptr) return;
  Process::get().yieldExposed();
  workers->wait();
}

void xmp_rt_release(xmp_rt_index address, xmp_rt_index bytes, int kept) {
  Workers* workers = Process::announced();
  if (workers == nullptr) return;
  const Interval block{address, address + bytes};
  if (kept != 0) workers->useOnHost(block, XMP_RT_READ);
  workers->residency.discard(block);
}

void xmp_rt_free(void* pointer) {
  if (Workers* workers = Process::announced()) {
    forgetArraysIn(blockOf(pointer));
    workers->residency.discard(blockOf(pointer));
  }
  std::free(pointer);
}

void* xmp_rt_realloc(void* pointer, unsigned long bytes) {
  if (Workers* workers = Process::announced()) {
    workers->useOnHost(blockOf(pointer), XMP_RT_READ);
    workers->residency.discard(blockOf(pointer));
  }
  return std::realloc(pointer, bytes);
}
