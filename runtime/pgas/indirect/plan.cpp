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

Plan::Plan(const Description& loop, bool hasDevices)
    : knowsUsers(hasDevices && loop.isExhaustive), space_(*loop.space), values_(loop.values) {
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

bool Plan::isLaidOutAs(const Description& loop) const {
  return space_ == *loop.space &&
         std::ranges::equal(parts, loop.arrays, [](const Part& part, const Description::Target& target) {
           return part.layout == target.array->layout &&
                  part.recordBytes == part.records.elements() * target.array->elementBytes;
         });
}

void Plan::note(const Description& loop, int use, Index count, const Index* subscripts,
                std::span<const Index> runs) {
  const Description::Channel& channel = loop.channels[loop.uses[use].channel];
  Part& part = parts[channel.array];
  std::array<int, XMP_RT_MOST_NOTES> room;  // NOLINT(*-member-init): all that is read is set below.
  const std::span slots = std::span(room).first(count);
  if (channel.span != 1 || !part.records.findOwnSlots(subscripts, slots))
    for (int& slot : slots) {
      const Index own = part.records.ownSlot(subscripts, channel.span);
      slot = static_cast<int>(own >= 0 ? own : ghostOf(loop, use, subscripts));
      subscripts += part.records.axes();
    }
  const NotedUses uses{runs, loop.uses[use].depth, slots};
  reaches[use].add(uses, channel.span);
  if (std::optional<SlotLists>& list = lists[use]) list->add(uses);
  if (knowsUsers) part.users.add(uses, channel.span);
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
    channels[number].positions.clear();
    for (const auto& [owner, keys] : requests.keys) {
      asked[owner].insert(asked[owner].end(), {number, std::ssize(keys)});
      asked[owner].insert(asked[owner].end(), keys.begin(), keys.end());
    }
  }
  for (const auto& [peer, list] : exchangeLists(*loop.nodes, asked))
    for (std::span<const Index> rest = list; !rest.empty(); rest = rest.subspan(2 + rest[1])) {
      const int array = loop.channels.at(rest[0]).array;
      const auto& slots = channels[rest[0]].positions[peer] =
          slotsOf(rest.subspan(2, rest[1]), parts[array].records);
      if (std::ranges::min(slots) < 0)
        fail(loop.site, "ranks {} and {} distribute '{}' differently", peer, world::rank(),
             loop.arrays[array].array->label->name);
    }
  for (size_t number = 0; number < channels.size(); ++number)
    if (const Description::Channel& declared = loop.channels[number]; declared.level == level)
      channels[number].served =
          std::make_shared<RecordList>(unite(channels[number].positions), parts[declared.array].recordBytes);
  ++level;
}

const std::vector<Interval>& Plan::reachOf(const Description& loop, int array, Interval iterations) {
  constexpr size_t kMostRuns = 16;
  constexpr size_t kMostShares = 256;
  const std::array<Index, 3> key{array, iterations.begin, iterations.end};
  if (const auto known = shares_.find(key); known != shares_.end()) return known->second;
  if (shares_.size() == kMostShares) shares_.clear();
  std::vector<Interval> slots;
  for (size_t use = 0; use < loop.uses.size(); ++use)
    if (loop.channels[loop.uses[use].channel].array == array)
      std::ranges::copy(reaches[use].of(iterations), std::back_inserter(slots));
  return shares_[key] = coarsened(std::move(slots), kMostRuns);
}

std::shared_ptr<RecordList> Plan::recordsOf(const Description& loop, int array, Interval iterations,
                                            Interval slots) {
  constexpr size_t kMostLists = 256;
  constexpr Index kMostForEachSlot = 8;
  const std::array<Index, 5> key{array, iterations.begin, iterations.end, slots.begin, slots.end};
  if (const auto known = selections_.find(key); known != selections_.end()) return known->second;
  // Shares may drift for ever.
  Index room = 0;
  for (const Part& part : parts) room += kMostForEachSlot * part.slots;
  for (const auto& [other, list] : selections_) room -= std::ssize(list->slots());
  if (room < 0 || selections_.size() == kMostLists) selections_.clear();
  std::vector<int> used;
  for (const Interval each : reachOf(loop, array, iterations))
    parts[array].users.list(each.intersect(slots), iterations, used);
  return selections_[key] = std::make_shared<RecordList>(std::move(used), parts[array].recordBytes);
}

}  // namespace xmp::indirect
