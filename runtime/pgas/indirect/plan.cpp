#include "pgas/indirect/plan.h"

#include <fmt/ranges.h>

#include <climits>

#include "comm/sparse_exchange.h"

namespace xmp::indirect {
namespace {

/// The grid's axes along which nodes differ, but none of these dimensions of a template does.
unsigned idleAxes(const Template& space, const std::function<bool(int)>& divides) {
  unsigned idle = 0;
  for (size_t axis = 0; axis < space.grid.extents.size(); ++axis)
    idle |= space.grid.extents[axis] > 1 ? 1U << axis : 0;
  for (int axis = 0; axis < std::ssize(space.axes); ++axis)
    if (space.axes[axis].gridAxis >= 0 && divides(axis)) idle &= ~(1U << space.axes[axis].gridAxis);
  return idle;
}

/// Whether each copy of a record hears of each iteration just once.
bool areReplicatedAlike(const Description& loop, const ArrayLayout& layout) {
  const unsigned repeated =
      idleAxes(*loop.space, [&](int axis) { return (loop.replicatedAxes >> axis & 1U) == 0; });
  const unsigned copied = idleAxes(layout.with, [&](int axis) {
    return std::ranges::count(layout.axes, axis, &ArrayLayout::Axis::templateAxis) > 0;
  });
  return repeated == copied && (copied == 0 || layout.with.grid == loop.space->grid);
}

bool areOwnersExecuting(const Description& loop, const RecordMap& records, Index key, Index span) {
  for (Index further = 0; further < span && loop.nodes->size() < world::size(); ++further)
    if (loop.nodes->positionOf(records.ownerOf(key + further)) < 0) return false;
  return true;
}

std::string elementText(const char* name, const RecordMap& records, Index key) {
  const auto subscripts = records.subscriptsOf(key);
  return fmt::format("{}[{}]", name, fmt::join(std::span(subscripts).first(records.axes()), "]["));
}

}  // namespace

Plan::Plan(const Description& loop) : space_(*loop.space), values_(loop.values) {
  for (const Description::Target& target : loop.arrays) parts.emplace_back(target, world::rank());
  channels.resize(loop.channels.size());
  for (const Description::Use& use : loop.uses) {
    use.depth > 0 ? lists.emplace_back(use.depth) : lists.emplace_back();
    reaches.emplace_back(parts[loop.channels[use.channel].array].records.stored());
  }
  for (size_t array = 0; array < parts.size(); ++array)
    if (parts[array].slots > INT_MAX)
      fail(loop.site, "rank {} has more than {} elements of '{}', too many for subscripts from index arrays",
           world::rank(), INT_MAX, loop.arrays[array].array->label->name);
}

bool Plan::suits(const Description& loop) const {
  return values_ == loop.values && space_ == *loop.space &&
         std::ranges::equal(parts, loop.arrays, [](const Part& part, const Description::Target& target) {
           return part.layout == target.array->layout &&
                  part.recordBytes == part.records.elements() * target.array->elementBytes;
         });
}

void Plan::note(const Description& loop, int use, std::span<const Index> notes) {
  const int depth = loop.uses[use].depth;
  const Description::Channel& channel = loop.channels[loop.uses[use].channel];
  const RecordMap& records = parts[channel.array].records;
  const Index width = 1 + depth + records.axes();
  const Index span = channel.span;
  std::array<int, kBatch> slots;  // NOLINT(*-member-init): all that is read is set below.
  const size_t count = notes.size() / width;
  const auto findAll = [&](auto ownSlot) {
    const Index* subscripts = notes.data() + 1 + depth;
    for (size_t at = 0; at < count; ++at, subscripts += width) {
      const Index own = ownSlot(subscripts);
      slots[at] = static_cast<int>(own >= 0 ? own : ghostOf(loop, use, subscripts));
    }
  };
  const xmp_rt_axis only = records.axis(0);
  if (records.axes() == 1 && only.cycle.period == 0 && span == 1) {
    findAll([=](const Index* subscripts) { return xmp_rt_own_slot(0, *subscripts, only.lower, only.held); });
  } else {
    findAll([&](const Index* subscripts) { return records.ownSlot(subscripts, span); });
  }
  const NotedUses uses{notes.data(), width, std::span(slots).first(count)};
  reaches[use].add(uses, span);
  if (std::optional<SlotLists>& list = lists[use]) list->add(uses);
}

Index Plan::ghostOf(const Description& loop, int use, const Index* subscripts) {
  const Description::Channel& declared = loop.channels[loop.uses[use].channel];
  Part& part = parts[declared.array];
  const Index key = part.records.keyOf(subscripts, declared.span);
  GhostTable& table = channels[loop.uses[use].channel].table;
  if (const Index known = table.find(key); known >= 0) return known;
  if (key < 0 || !areOwnersExecuting(loop, part.records, key, declared.span)) {
    if (loop.uses[use].isCertain) refuse(loop, use, key);
    lacksRecords = true;
    return -1;
  }
  if (part.slots + declared.span > INT_MAX)
    fail(loop.site, "rank {} uses more than {} elements of '{}' in this loop", world::rank(), INT_MAX,
         loop.arrays[declared.array].array->label->name);
  table.add(key, part.slots);
  return std::exchange(part.slots, part.slots + declared.span);
}

void Plan::refuse(const Description& loop, int use, Index key) const {
  const int array = loop.channels[loop.uses[use].channel].array;
  const RecordMap& records = parts[array].records;
  const char* name = loop.arrays[array].array->label->name;
  const xmp_rt_site site{loop.site->file, loop.uses[use].line};
  if (key < 0) {
    const auto axis = static_cast<int>((-1 - key) % 8);
    fail(&site, "rank {} uses index {} of dimension {} of '{}', which is outside the array: that has 0 to {}",
         world::rank(), unfolded((-1 - key) / 8), axis + 1, name, records.axis(axis).whole - 1);
  }
  if (!areOwnersExecuting(loop, records, key, loop.channels[loop.uses[use].channel].span))
    fail(&site,
         "rank {} uses {}, which it does not own, and whose owner does not run this loop with it: the loop "
         "is in a task, in another's iteration, or on a thread other than the main one",
         world::rank(), elementText(name, records, key));
  fail(&site,
       "rank {} uses {}, which it does not own and has not fetched: the subscript could not be foreseen, "
       "since it depends on what the loop computes",
       world::rank(), elementText(name, records, key));
}

void Plan::endPass(const Description& loop) {
  constexpr size_t kMostServedRuns = 32;
  // A node's list to another has, for each channel that asks it something, the number, a count and the keys.
  ListsByPeer asked;
  for (int number = 0; number < std::ssize(channels); ++number) {
    const Description::Channel& declared = loop.channels[number];
    if (declared.level != level) continue;
    GhostRequests requests =
        requestsFor(channels[number].table, parts[declared.array].records, declared.span);
    if (declared.isReturned() && !requests.keys.empty() &&
        !areReplicatedAlike(loop, parts[declared.array].layout))
      fail(loop.site,
           "this loop writes elements of '{}' on other nodes, so its iterations must be replicated over the "
           "same nodes as that array is",
           loop.arrays[declared.array].array->label->name);
    channels[number].ghosts = std::move(requests.slots);
    for (const auto& [owner, keys] : requests.keys) {
      asked[owner].insert(asked[owner].end(), {number, std::ssize(keys)});
      asked[owner].insert(asked[owner].end(), keys.begin(), keys.end());
    }
  }
  std::map<Index, std::vector<Interval>> runs;
  for (const auto& [peer, list] : exchangeLists(*loop.nodes, asked))
    for (std::span<const Index> rest = list; !rest.empty(); rest = rest.subspan(2 + rest[1])) {
      const int array = loop.channels.at(rest[0]).array;
      const auto& slots = channels[rest[0]].served[peer] =
          slotsOf(rest.subspan(2, rest[1]), parts[array].records);
      if (std::ranges::min(slots) < 0)
        fail(loop.site, "ranks {} and {} distribute '{}' differently", peer, world::rank(),
             loop.arrays[array].array->label->name);
      for (const Index slot : slots) runs[rest[0]].push_back({slot, slot + 1});
    }
  for (auto& [number, each] : runs) channels[number].servedRuns = coarsened(std::move(each), kMostServedRuns);
  ++level;
}

}  // namespace xmp::indirect
