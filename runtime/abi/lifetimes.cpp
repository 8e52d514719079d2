// The scopes within which data may stay on devices: functions, stack arrays and the data directives.
#include "abi/process.h"

using namespace xmp;

static Lifetimes& lifetimesOf(Workers* workers) { return workers->memory.residency.lifetimes; }

void xmp_rt_expect(int acquires) {
  if (Process::mainWorkers() != nullptr) Process::get().callerAcquires = acquires != 0;
}

xmp_rt_frame xmp_rt_function_begin(xmp_rt_index frame) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return {};
  Lifetimes& lifetimes = lifetimesOf(workers);
  const xmp_rt_frame entered{Process::get().callerAcquires ? 1 : 0, lifetimes.localCount(),
                             lifetimes.outerStack};
  if (entered.caller_acquires != 0) return entered;
  lifetimes.distrustBelow(frame);
  lifetimes.outerStack = frame;
  return entered;
}

void xmp_rt_function_end(const xmp_rt_frame* frame) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return;
  lifetimesOf(workers).outerStack = frame->outer_stack;
  lifetimesOf(workers).dropLocalsFrom(frame->locals);
  if (frame->caller_acquires == 0) XMP_RT_HOST(xmp_rt_host_any(1));
  xmp_rt_expect(frame->caller_acquires);
}

int xmp_rt_local_begin(xmp_rt_index address, xmp_rt_index bytes, const xmp_rt_label* label) {
  Workers* workers = Process::mainWorkers();
  return workers == nullptr ? -1 : lifetimesOf(workers).beginLocal({pointerTo(address), bytes, label, 0});
}

void xmp_rt_local_end(const int* depth) {
  if (*depth < 0) return;
  Residency& residency = Process::get().workers.memory.residency;
  residency.discard(residency.lifetimes.endLocal(*depth));
}

void xmp_rt_landed(xmp_rt_index frame) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return;
  lifetimesOf(workers).distrustBelow(frame);
  lifetimesOf(workers).outerStack = XMP_RT_FAR;
}

void xmp_rt_before_cleanup(const int* /*unused*/) {
  XMP_RT_HOST(xmp_rt_host_any(1));
  xmp_rt_expect(0);
}

int xmp_rt_replicate_begin(int count, const xmp_rt_replica* items) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return 0;
  const std::lock_guard working(workers->memory.gate);
  for (const auto& [item, origin] : std::span(items, count))
    lifetimesOf(workers).beginReplicating({lifetimesOf(workers).bytesOf(item), addressesOf(origin, 0).begin});
  return count;
}

void xmp_rt_replicate_end(const int* count) {
  for (int item = 0; item < *count; ++item) {
    Workers& workers = Process::get().workers;
    const std::lock_guard working(workers.memory.gate);
    const Interval bytes = lifetimesOf(&workers).endReplicating();
    if (!lifetimesOf(&workers).mayStayOnDevices(bytes, true)) workers.memory.acquire(bytes, XMP_RT_WRITE);
  }
}

void xmp_rt_allocate(xmp_rt_replica item) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return;
  const std::lock_guard working(workers->memory.gate);
  lifetimesOf(workers).allocate(
      {lifetimesOf(workers).bytesOf(item.memory), addressesOf(item.origin, 0).begin});
}

void xmp_rt_sync_out(xmp_rt_memory item) {
  if (Workers* workers = Process::mainWorkers())
    workers->memory.acquire(lifetimesOf(workers).bytesOf(item), XMP_RT_READ);
}
