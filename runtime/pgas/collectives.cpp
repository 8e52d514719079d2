#include "pgas/collectives.h"

#include <cstring>

#include "base/locations.h"
#include "base/messages.h"
#include "comm/requests.h"

namespace xmp {

void Asyncs::add(Index id, Operation operation) {
  if (id == XMP_RT_ABSENT) return operation.finish();
  pending_.emplace(id, std::move(operation));
}

void Asyncs::finish(Index id) {
  while (pending_.contains(id)) pending_.extract(pending_.lower_bound(id)).mapped().finish();
}

void Asyncs::finishAll() {
  while (!pending_.empty()) finish(pending_.begin()->first);
}

void Asyncs::finishAll(Interval bytes) {
  std::erase_if(pending_, [&](const auto& each) {
    const bool uses =
        std::ranges::any_of(each.second.memory, [&](Interval used) { return used.overlaps(bytes); });
    if (uses) each.second.finish();
    return uses;
  });
}

bool Asyncs::tryToFinish(Index id) {
  const auto [first, end] = pending_.equal_range(id);
  if (!std::all_of(first, end, [](const auto& each) { return each.second.hasArrived(); })) return false;
  finish(id);
  return true;
}

/// A collective that works on a copy, so that the variables stay the program's until it is finished.
struct Collectives::Transit {
  std::vector<char> bytes;
  std::optional<Combiner> combiner{};
  Requests requests{};
};

void Collectives::finishLater(Index async, const std::shared_ptr<Transit>& transit,
                              const std::vector<Interval>& memory, const std::function<void()>& store) {
  const auto finish = [=, this] {
    transit->requests.wait();
    for (const Interval bytes : memory) memory_.acquire(bytes, XMP_RT_OVERWRITE);
    store();
  };
  asyncs.add(async, {[=] { return transit->requests.haveArrived(); }, finish, memory});
}

void Collectives::meet(const xmp_rt_site* site, const NodeSet& nodes, const char* routine, size_t arguments) {
  if (nodes.size() > 1 && world::isForked())
    fail(site, "a child of 'fork' cannot communicate with other nodes");
  if (InspectedLoop* running = memory_.residency.inspected) running->settle();
  reach(site);
  if (checker_) checker_->meet(site, routine != nullptr ? routine : placeOf(site), arguments, nodes);
  // A routine may go on to block in MPI.
  if (routine != nullptr) nodes.barrier();
}

void Collectives::communicate(const xmp_rt_memory& item, xmp_rt_use use, bool sends) {
  memory_.shadows.finish();
  yieldExposed();
  memory_.acquire(addressesOf(item.data, item.bytes), use);
  if (sends && item.label != nullptr) memory_.traffic[item.label].mpi += item.bytes;
}

void Collectives::run(const std::shared_ptr<Exchange>& exchange, const xmp_rt_label* label,
                      std::vector<Interval> memory, Index async) {
  const auto own = async == XMP_RT_ABSENT ? nullptr : std::make_shared<std::vector<char>>();
  const Index sent = exchange->start(memory_.residency, own ? *own : room_);
  if (label != nullptr && sent != 0) memory_.traffic[label].mpi += sent;
  asyncs.add(async, {[exchange] { return exchange->hasArrived(); },
                     [this, exchange, own] { exchange->finish(memory_.residency); }, std::move(memory)});
}

void Collectives::yieldExposed() {
  if (xmp_rt_device_resident == 0) return;
  for (const Interval bytes : memory_.reachedByOthers) memory_.acquire(bytes, XMP_RT_WRITE);
  if (regions)
    for (const Interval bytes : regions->exposed()) memory_.acquire(bytes, XMP_RT_WRITE);
}

void Collectives::reduce(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_reduction& reduction,
                         Index async) {
  meet(site, nodes, nullptr, reduction.count);
  communicate({reduction.data, bytesOf(reduction), reduction.label, 0}, XMP_RT_WRITE, nodes.size() > 1);
  if (nodes.size() == 1 || reduction.count == 0) return;
  if (reduction.locations == nullptr && async == XMP_RT_ABSENT) return nodes.reduce(reduction);

  std::vector<Interval> memory{addressesOf(reduction.data, bytesOf(reduction))};
  for (int at = 0; reduction.locations != nullptr && at < reduction.locations->count; ++at) {
    const auto& [data, count, type] = reduction.locations->list[at];
    if (count % reduction.count != 0)
      fail(site, "a location needs the same number of values for each element that is reduced");
    memory_.acquire(memory.emplace_back(addressesOf(data, count * sizeOf(type))), XMP_RT_WRITE);
  }
  const Records records(reduction);
  const auto transit = std::make_shared<Transit>();
  transit->bytes = records.read();
  transit->combiner.emplace(records.recordBytes(), std::bind_front(&Records::combine, records));
  transit->requests.reduce(nodes, transit->bytes, *transit->combiner);
  finishLater(async, transit, memory, [=] { records.write(transit->bytes); });
}

void Collectives::reduceAssigned(const xmp_rt_site* site, const NodeSet& nodes,
                                 const xmp_rt_reduction& reduction, std::vector<char> initial) {
  meet(site, nodes, nullptr, reduction.count);
  const Index bytes = bytesOf(reduction);
  const Index width = elementBytes(reduction);
  communicate({reduction.data, bytes, reduction.label, 0}, XMP_RT_WRITE, nodes.size() > 1);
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

void Collectives::broadcast(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_memory& item,
                            const NodeSet* from, Index async) {
  if (from != nullptr && from->size() != 1) fail(site, "a bcast's 'from' must name exactly one node");
  const int source = (from != nullptr ? *from : nodes).ranks().front();
  if (nodes.positionOf(source) < 0) fail(site, "a bcast's 'from' must be one of the nodes that it is 'on'");
  const bool isSource = source == world::rank();
  meet(site, nodes, nullptr, (item.bytes * world::size()) + source);
  communicate(item, isSource ? XMP_RT_READ : XMP_RT_OVERWRITE, isSource && nodes.size() > 1);
  char* const data = pointerTo(addressesOf(item.data, 0).begin);
  if (async == XMP_RT_ABSENT || nodes.size() == 1) return nodes.broadcast(data, item.bytes, source);

  const auto transit = std::make_shared<Transit>();
  transit->bytes.assign(data, data + item.bytes);
  transit->requests.broadcast(nodes, transit->bytes, source);
  finishLater(async, transit, {addressesOf(data, isSource ? 0 : item.bytes)}, [=] {
    if (!isSource) std::ranges::copy(transit->bytes, data);
  });
}

}  // namespace xmp
