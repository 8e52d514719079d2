// Tasks, and the stand-alone reduction, bcast and barrier.
#include "api/process.h"
#include "api/space.h"
#include "comm/world.h"
#include "core/messages.h"
#include "core/reduction.h"

using namespace xmp;

namespace {

bool holdsThisNode(const NodeSet& nodes) { return nodes.positionOf(world::rank()) >= 0; }

}  // namespace

int xmp_rt_task_begin(const xmp_rt_site* site, const xmp_rt_reference* on) {
  const NodeSet& nodes = nodesOf(site, on);
  if (!holdsThisNode(nodes)) return 0;
  Process::get().executing.enterTask(nodes);
  return 1;
}

void xmp_rt_task_end(const int* entered) {
  if (*entered != 0) Process::get().executing.leave();
}

void xmp_rt_reduce(const xmp_rt_site* site, const xmp_rt_reduction* reduction, const xmp_rt_reference* on) {
  const NodeSet& nodes = nodesOf(site, on);
  if (!holdsThisNode(nodes)) return;
  Process::get().useOnHost(addressesOf(reduction->data, bytesOf(*reduction)), true);
  nodes.reduce(*reduction);
}

void xmp_rt_bcast(const xmp_rt_site* site, void* data, xmp_rt_index bytes, const xmp_rt_reference* from,
                  const xmp_rt_reference* on) {
  const NodeSet& nodes = nodesOf(site, on);
  if (!holdsThisNode(nodes)) return;
  const NodeSet& sources = from == nullptr ? nodes : nodesOf(site, from);
  if (from != nullptr && sources.size() != 1) fail(site, "a bcast's 'from' must name exactly one node");
  const int source = sources.ranks().front();
  if (nodes.positionOf(source) < 0) fail(site, "a bcast's 'from' must be one of the nodes that it is 'on'");
  Process::get().useOnHost(addressesOf(data, bytes), source != world::rank());
  nodes.broadcast(data, bytes, source);
}

void xmp_rt_barrier(const xmp_rt_site* site, const xmp_rt_reference* on) {
  const NodeSet& nodes = nodesOf(site, on);
  if (holdsThisNode(nodes)) nodes.barrier();
}
