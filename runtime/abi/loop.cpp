// The `loop` directive.
#include "abi/process.h"
#include "base/reduction.h"
#include "memory/blocks/blocks.h"

using namespace xmp;

namespace {

Loop& innermost() { return Process::openLoops().back(); }

void closeLoop() {
  if (const Loop& loop = innermost(); loop.isOnMainThread) {
    Process& process = Process::get();
    process.executing.leave();
    if (process.checker) process.checker->pass(loop.site);
  }
  Process::openLoops().pop_back();
}

}  // namespace

int xmp_rt_loop_begin(const xmp_rt_site* site, const xmp_rt_reference* on, int count,
                      const xmp_rt_reduction* reductions) {
  Loop& loop = Process::openLoops().emplace_back();
  loop.site = site;
  loop.reductions = std::span(reductions, count);
  loop.isOnMainThread = count > 0 || !Process::hasStarted() || Process::mainWorkers() != nullptr;
  loop.executing = loop.isOnMainThread ? &Process::at(site).executing.nodes() : &NodeSet::everyone();
  const unsigned dividing = on != nullptr ? loop.place(*on) : 0;
  if (loop.isOnMainThread) {
    Process& process = Process::get();
    loop.startReductions(process.workers.memory);
    if (process.checker) process.checker->pass(site, true);
    process.executing.enterLoop(on != nullptr ? &on->space->grid : nullptr, dividing);
  }
  return static_cast<int>(Process::openLoops().size());
}

xmp_rt_window xmp_rt_loop_window(int axis) { return innermost().windows[axis]; }

int xmp_rt_loop_agrees(int holds) {
  const Loop& loop = innermost();
  Process::lockedAt(loop.site)->collectives.reduce(loop.site, *loop.executing,
                                                   reductionOf(&holds, 1, XMP_RT_I32, XMP_RT_MIN));
  if (holds == 0) xmp_rt_host_any(1);
  return holds;
}

int xmp_rt_loop_may_assign(int reduction) {
  innermost().mayAssign(reduction);
  return 1;
}

int xmp_rt_loop_needs_order(int reduction) {
  if (Loop& loop = innermost(); loop.executing->size() > 1)
    loop.ordered.try_emplace(reduction, loop.site, loop.reductions[reduction], reduction);
  return 1;
}

void xmp_rt_loop_follow(int count) {
  Loop& loop = innermost();
  if (loop.isOnMainThread && loop.executing->size() > 1 && !loop.lastWriters)
    loop.lastWriters.emplace(loop.site, Process::get().workers.memory, count);
}

void xmp_rt_loop_watch(const xmp_rt_scratch* variable, int is_noted) {
  if (auto& writers = innermost().lastWriters) writers->watch(*variable, is_noted != 0);
}

void xmp_rt_loop_share(const xmp_rt_scratch* pointee) {
  auto& writers = innermost().lastWriters;
  if (!writers) return;
  xmp_rt_scratch shared = *pointee;
  // Each node has other elements there.
  if (Process::get().arrays.holds(shared.address)) shared.bytes = 0;
  writers->share(shared);
}

void xmp_rt_need_blocks() {
  if (blocks::isActive()) blocks::isNeeded = true;
}

void xmp_rt_loop_iteration(const xmp_rt_index* numbers) {
  if (!Process::openLoops().empty() && innermost().lastWriters)
    innermost().lastWriters->startIteration(numbers);
}

void xmp_rt_loop_wrote(xmp_rt_index address, xmp_rt_index bytes, xmp_rt_index base) {
  for (Loop& loop : Process::openLoops())
    if (loop.lastWriters) loop.lastWriters->noteWrite({address, address + bytes}, base);
}

void xmp_rt_loop_reshape(int kind, int count, const xmp_rt_widening* axes, xmp_rt_index async) {
  innermost().async = async;
  innermost().reshape(kind, std::span(axes, count));
}

int xmp_rt_loop_next() {
  Loop& loop = innermost();
  if (loop.nextBox == 1 && loop.async != XMP_RT_ABSENT)
    Process::lockedAt(loop.site)->collectives.asyncs.finish(loop.async);
  return loop.advance() ? 1 : 0;
}

void xmp_rt_loop_end() {
  Loop& loop = innermost();
  if (loop.lastWriters || !loop.reductions.empty()) {
    const Process::Locked process = Process::lockedAt(loop.site);
    if (InspectedLoop* running = process->workers.memory.residency.inspected) running->settle();
    loop.finish(process->workers.memory, process->collectives);
  }
  closeLoop();
}

void xmp_rt_loop_leave(const int* depth) {
  while (std::ssize(Process::openLoops()) >= *depth) closeLoop();
}

void xmp_rt_unowned_iteration(const xmp_rt_site* site, xmp_rt_index index) { refuseUnowned(site, index); }
