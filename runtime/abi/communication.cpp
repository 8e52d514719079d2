// Tasks, and the directives that communicate.
#include "abi/linked.h"
#include "abi/process.h"
#include "xmp.h"

using namespace xmp;

namespace {

constexpr int kEntered = 1;
constexpr int kEnteredByThread = 2;

const NodeSet& nodesAt(const xmp_rt_site* site, const xmp_rt_reference* on) {
  return nodesOf(site, on, Process::at(site).executing.nodes());
}

}  // namespace

int xmp_rt_task_begin(const xmp_rt_site* site, const xmp_rt_reference* on, int nocomm) {
  if (Process::hasStarted() && Process::mainWorkers() == nullptr) {
    const bool runs =
        on->space == nullptr ||
        std::ranges::count(ownersOf(*on->space, sectionsOf(site, *on), world::rank()), world::rank()) != 0;
    return runs ? kEnteredByThread : 0;
  }
  const NodeSet& nodes = nodesAt(site, on);
  if (auto& checker = Process::get().checker) checker->pass(site);
  if (!nodes.holdsThisNode()) return 0;
  // Making a communicator takes all of its nodes, but not all may ask for it.
  if (&xmp_rt_calls_get_mpi_comm != nullptr && nocomm == 0) nodes.communicator();
  Process::get().executing.enterTask(nodes);
  return kEntered;
}

void xmp_rt_task_end(const int* entered) {
  if (*entered == kEntered) Process::get().executing.leave();
}

void xmp_rt_reduce(const xmp_rt_site* site, const xmp_rt_reduction* reduction, const xmp_rt_reference* on,
                   xmp_rt_index async) {
  const NodeSet& nodes = nodesAt(site, on);
  if (nodes.holdsThisNode()) Process::lockedAt(site)->collectives.reduce(site, nodes, *reduction, async);
}

void xmp_rt_bcast(const xmp_rt_site* site, xmp_rt_memory item, const xmp_rt_reference* from,
                  const xmp_rt_reference* on, xmp_rt_index async) {
  if (const NodeSet& nodes = nodesAt(site, on); nodes.holdsThisNode())
    Process::lockedAt(site)->collectives.broadcast(site, nodes, item,
                                                   from != nullptr ? &nodesAt(site, from) : nullptr, async);
}

void xmp_rt_barrier(const xmp_rt_site* site, const xmp_rt_reference* on) {
  const NodeSet& nodes = nodesAt(site, on);
  if (!nodes.holdsThisNode()) return;
  const Process::Locked process = Process::lockedAt(site);
  process->collectives.meet(site, nodes);
  xmp_rt_wait();
  nodes.barrier();
}

void xmp_rt_reflect(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths, int orthogonal,
                    int acquires, xmp_rt_index async) {
  Process::lockedAt(site)->halos.reflect(site, static_cast<Array&>(*array), widths, orthogonal, acquires != 0,
                                         async);
}

void xmp_rt_reduce_shadow(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths,
                          int orthogonal, xmp_rt_type type, xmp_rt_index async) {
  Process::lockedAt(site)->halos.reduceShadow(site, static_cast<Array&>(*array), widths, orthogonal, type,
                                              async);
}

int xmp_rt_will_wrap(const xmp_rt_site* site, xmp_rt_array* array, int axis) {
  auto& self = static_cast<Array&>(*array);
  if (Process::get().halos.isWrapped(self, axis)) return 1;
  const std::string obstacle = Process::lockedAt(site)->halos.wrap(self, axis, Process::openLoops().back());
  return obstacle.empty() ? 1 : xmp_rt_fall_back(site, 0, obstacle.c_str());
}

xmp_rt_index xmp_rt_filled_period(xmp_rt_array* array, int axis) {
  return Process::get().halos.wasWrapped(static_cast<Array&>(*array), axis) ? array->whole[axis] : 0;
}

void xmp_rt_gmove(const xmp_rt_site* site, const xmp_rt_section* to, const xmp_rt_section* from,
                  xmp_rt_index element_bytes, int mode, xmp_rt_index async) {
  Process::lockedAt(site)->moves.gmove(site, to, from, element_bytes, mode, async);
}

void xmp_rt_wait_async(const xmp_rt_site* site, xmp_rt_index async, const xmp_rt_reference* on) {
  if (nodesAt(site, on).holdsThisNode()) Process::lockedAt(site)->collectives.asyncs.finish(async);
}

int xmp_test_async(int async_id) {
  return Process::lockedAt(nullptr)->collectives.asyncs.tryToFinish(async_id) ? 1 : 0;
}
