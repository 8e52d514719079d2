// Tasks, and the stand-alone reduction, bcast and barrier.
#include "api/collectives.h"

#include <cstring>

#include "api/linked.h"
#include "api/process.h"
#include "api/space.h"
#include "comm/world.h"
#include "core/locations.h"
#include "core/messages.h"

using namespace xmp;

namespace {

constexpr int kEntered = 1;
constexpr int kEnteredByThread = 2;

bool holdsThisNode(const NodeSet& nodes) { return nodes.positionOf(world::rank()) >= 0; }

/// A collective that works on a copy, so that the variables stay the program's until it is finished.
struct Transit {
  std::vector<char> bytes;
  std::optional<Combiner> combiner{};
  Postbox postbox{};
};

void finishLater(Index async, const std::shared_ptr<Transit>& transit, const std::vector<Interval>& memory,
                 const std::function<void()>& store) {
  const auto finish = [=] {
    transit->postbox.wait();
    for (const Interval bytes : memory) Process::get().node().useOnHost(bytes, XMP_RT_OVERWRITE);
    store();
  };
  Process::get().asyncs.add(async, {[=] { return transit->postbox.haveArrived(); }, finish, memory});
}

}  // namespace

void xmp::reduceAmong(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_reduction& reduction,
                      Index async) {
  Process& process = Process::get();
  const std::lock_guard working(process.node().gate);
  process.meet(site, nodes, nullptr, reduction.count);
  process.communicate({reduction.data, bytesOf(reduction), reduction.label, 0}, XMP_RT_WRITE,
                      nodes.size() > 1);
  if (nodes.size() == 1 || reduction.count == 0) return;
  if (reduction.locations == nullptr && async == XMP_RT_ABSENT) return nodes.reduce(reduction);

  std::vector<Interval> memory{addressesOf(reduction.data, bytesOf(reduction))};
  for (int at = 0; reduction.locations != nullptr && at < reduction.locations->count; ++at) {
    const auto& [data, count, type] = reduction.locations->list[at];
    if (count % reduction.count != 0)
      fail(site, "a location needs the same number of values for each element that is reduced");
    process.node().useOnHost(memory.emplace_back(addressesOf(data, count * sizeOf(type))), XMP_RT_WRITE);
  }
  const Records records(reduction);
  const auto transit = std::make_shared<Transit>();
  transit->bytes = records.read();
  transit->combiner.emplace(records.recordBytes(), std::bind_front(&Records::combine, records));
  transit->postbox.reduce(nodes, transit->bytes, *transit->combiner);
  finishLater(async, transit, memory, [=] { records.write(transit->bytes); });
}

void xmp::reduceAssigned(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_reduction& reduction,
                         std::vector<char> initial) {
  Process& process = Process::get();
  const std::lock_guard working(process.node().gate);
  process.meet(site, nodes, nullptr, reduction.count);
  const Index bytes = bytesOf(reduction);
  const Index width = elementBytes(reduction);
  process.communicate({reduction.data, bytes, reduction.label, 0}, XMP_RT_WRITE, nodes.size() > 1);
  const auto fold = [&](char* whole, const char* part) {
    if (std::memcmp(whole, part, width) != 0)
      combine(reductionOf(whole, 1, reduction.type, reduction.op), part);
  };
  // The values, and then for each whether it has been assigned.
  std::vector<char> all(bytes + reduction.count);
  std::memcpy(all.data(), reduction.data, bytes);
  for (Index at = 0; at < reduction.count; ++at) {
    fold(&initial[at * width], &all[at * width]);
    all[bytes + at] = std::memcmp(&initial[at * width], &all[at * width], width) != 0 ? 1 : 0;
  }
  nodes.reduce(all, [&](char* whole, const char* part) {
    for (Index at = 0; at < reduction.count; ++at) {
      if (whole[bytes + at] == part[bytes + at]) fold(whole + (at * width), part + (at * width));
      if (whole[bytes + at] >= part[bytes + at]) continue;
      std::memcpy(whole + (at * width), part + (at * width), width);
      whole[bytes + at] = 1;
    }
  });
  std::memcpy(reduction.data, all.data(), bytes);
}

int xmp_rt_task_begin(const xmp_rt_site* site, const xmp_rt_reference* on, int nocomm) {
  if (Process::hasStarted() && Process::announced() == nullptr) {
    const bool runs =
        on->space == nullptr ||
        std::ranges::count(ownersOf(*on->space, sectionsOf(site, *on), world::rank()), world::rank()) != 0;
    return runs ? kEnteredByThread : 0;
  }
  const NodeSet& nodes = nodesOf(site, on);
  if (auto& checker = Process::get().checker) checker->pass(site);
  if (!holdsThisNode(nodes)) return 0;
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
  const NodeSet& nodes = nodesOf(site, on);
  if (holdsThisNode(nodes)) reduceAmong(site, nodes, *reduction, async);
}

void xmp_rt_bcast(const xmp_rt_site* site, xmp_rt_memory item, const xmp_rt_reference* from,
                  const xmp_rt_reference* on, xmp_rt_index async) {
  const NodeSet& nodes = nodesOf(site, on);
  if (!holdsThisNode(nodes)) return;
  const NodeSet& sources = from == nullptr ? nodes : nodesOf(site, from);
  if (from != nullptr && sources.size() != 1) fail(site, "a bcast's 'from' must name exactly one node");
  const int source = sources.ranks().front();
  if (nodes.positionOf(source) < 0) fail(site, "a bcast's 'from' must be one of the nodes that it is 'on'");
  const bool isSource = source == world::rank();
  const std::lock_guard working(Process::get().node().gate);
  Process::get().meet(site, nodes, nullptr, (item.bytes * world::size()) + source);
  Process::get().communicate(item, isSource ? XMP_RT_READ : XMP_RT_OVERWRITE, isSource && nodes.size() > 1);
  char* const data = pointerTo(addressesOf(item.data, 0).begin);
  if (async == XMP_RT_ABSENT || nodes.size() == 1) return nodes.broadcast(data, item.bytes, source);

  const auto transit = std::make_shared<Transit>();
  transit->bytes.assign(data, data + item.bytes);
  transit->postbox.broadcast(nodes, transit->bytes, source);
  finishLater(async, transit, {addressesOf(data, isSource ? 0 : item.bytes)}, [=] {
    if (!isSource) std::ranges::copy(transit->bytes, data);
  });
}

void xmp_rt_barrier(const xmp_rt_site* site, const xmp_rt_reference* on) {
  const NodeSet& nodes = nodesOf(site, on);
  if (!holdsThisNode(nodes)) return;
  const std::lock_guard working(Process::get().node().gate);
  Process::get().meet(site, nodes);
  xmp_rt_wait();
  nodes.barrier();
}
