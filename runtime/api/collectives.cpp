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
  Process::get().communicate({reduction->data, bytesOf(*reduction), reduction->label}, XMP_RT_WRITE,
                             nodes.size() > 1);
  nodes.reduce(*reduction);
}

void xmp_rt_bcast(const xmp_rt_site* site, xmp_rt_memory item, const xmp_rt_reference* from,
                  const xmp_rt_reference* on) {
  const NodeSet& nodes = nodesOf(site, on);
  if (!holdsThisNode(nodes)) return;
  const NodeSet& sources = from == nullptr ? nodes : nodesOf(site, from);
  if (from != nullptr && sources.size() != 1) fail(site, "a bcast's 'from' must name exactly one node");
  const int source = sources.ranks().front();
  if (nodes.positionOf(source) < 0) fail(site, "a bcast's 'from' must be one of the nodes that it is 'on'");
  const bool isSource = source == world::rank();
  Process::get().communicate(item, isSource ? XMP_RT_READ : XMP_RT_OVERWRITE, isSource && nodes.size() > 1);
  nodes.broadcast(const_cast<void*>(item.data), item.bytes, source);
}

void xmp_rt_barrier(const xmp_rt_site* site, const xmp_rt_reference* on) {
  const NodeSet& nodes = nodesOf(site, on);
  if (!holdsThisNode(nodes)) return;
  xmp_rt_wait();
  nodes.barrier();
}
