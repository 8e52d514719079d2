#include "check/stale_shadows.h"

#include <fmt/core.h>

#include "comm/requests.h"
#include "comm/world.h"

namespace xmp {

void StaleShadows::track(const xmp_rt_label& label, const ArrayLayout& layout, Index elementBytes,
                         Interval bytes) {
  Tracked array{layout, elementBytes, bytes, layout.stored(world::rank()), {}};
  for (int axis = 0; axis < std::ssize(layout.axes); ++axis)
    array.owned.push_back(layout.owned(axis, world::rank()));
  for (size_t axis = 0; axis < layout.axes.size(); ++axis) {
    const auto& [below, above, periodic, isFull] = layout.axes[axis].shadow;
    const Interval own = array.owned[axis];
    const Index width = isFull ? own.size() : std::max(below, above);
    for (const Interval side : {Interval{own.begin, own.begin + width}, Interval{own.end - width, own.end}})
      if (width > 0) array.edges.emplace_back(array.owned).box[axis] = side.intersect(own);
  }
  if (array.edges.empty() || bytes.empty()) return;
  size_t name = std::hash<std::string>()(
      fmt::format("{}:{}:{} {}", label.site.file, label.site.line, label.name, paths_.back()));
  while (arrays_.contains(name)) ++name;
  keepEdges(arrays_[name] = std::move(array));
  live_[bytes.end] = name;
}

std::map<Index, size_t>::iterator StaleShadows::find(Index address) {
  const auto found = live_.upper_bound(address);
  return found != live_.end() && arrays_[found->second].bytes.contains(address) ? found : live_.end();
}

void StaleShadows::forget(Interval bytes) {
  if (const auto found = find(bytes.begin); found != live_.end()) live_.erase(found);
}

void StaleShadows::note(const Access& access) {
  const auto found = find(access.bytes.begin);
  if (found == live_.end()) return;
  Tracked& array = arrays_[found->second];
  const ArrayLayout& layout = array.layout;
  const Index offset = access.bytes.begin - array.bytes.begin;
  const Index element = access.bytes.begin - (offset % array.elementBytes);
  Read read{found->second, paths_.back(), 0, std::ssize(paths_) - 1, access.is(XMP_RT_WRITES), isInLoop_};
  bool isShadow = false;
  bool isPastEnd = false;
  Index rest = offset / array.elementBytes;
  for (auto axis = layout.axes.size(); axis-- > 0; rest /= array.stored[axis].size()) {
    const Index extent = layout.axes[axis].extent;
    const Index index = array.stored[axis].begin + (rest % array.stored[axis].size());
    const bool isOwned = array.owned[axis].contains(index);
    read.indices[axis] = isOwned ? index : ((index % extent) + extent) % extent;
    isShadow |= !isOwned;
    isPastEnd |= read.indices[axis] != index;
  }
  if (!isShadow) return;
  const bool isOwnValue = array.written.contains(element);
  if (read.isWrite) array.written[element] = isPastEnd;
  const bool isFull =
      std::ranges::any_of(layout.axes, [](const ArrayLayout::Axis& axis) { return axis.shadow.full; });
  if (read.isWrite ? isPastEnd || isFull || !isInLoop_ : isOwnValue) return;
  if (isPastEnd && !array.isPeriodic)
    access.refuse(" from a shadow past the array's end, which no periodic 'reflect' has filled");
  read.part = access.bytes.shift(-element);
  if (isPaused_ || read.part.end > array.elementBytes || !seen_.insert(access.bytes.begin).second) return;

  read.hash = hashOf(access.bytes);
  std::vector<int> owner = layout.with.grid.coordinates(world::rank());
  for (int axis = 0; axis < std::ssize(layout.axes); ++axis)
    if (!layout.isCyclic(axis)) layout.followOwner(axis, read.indices[axis], owner);
  log_.push_back({read, access, layout.with.grid.rank(owner)});
}

void StaleShadows::keepEdges(Tracked& array) const {
  for (auto& [box, versions] : array.edges) {
    const Pattern pattern = patternOf(array.stored, box, array.elementBytes, array.bytes.begin);
    std::vector<char> values(bytesOf(pattern));
    pack(pattern, values.data());
    if (versions.empty() || versions.rbegin()->second != values)
      versions[std::ssize(paths_) - 1] = std::move(values);
  }
}

void StaleShadows::tick(size_t directive, bool startsLoop) {
  for (auto each = log_.rbegin(); each != log_.rend() && each->read.tick == std::ssize(paths_) - 1; ++each)
    if (each->read.isWrite && find(each->access.bytes.begin) != live_.end())
      each->read.hash = hashOf(each->access.bytes);
  isInLoop_ = startsLoop;
  paths_.push_back((paths_.back() * 31) + directive);
  for (const auto& [end, name] : live_) keepEdges(arrays_[name]);
  seen_.clear();
  isPaused_ = false;
}

void StaleShadows::pause() {
  while (!log_.empty() && log_.back().read.tick == std::ssize(paths_) - 1) log_.pop_back();
  isPaused_ = true;
}

void StaleShadows::noteReflect(Index address, bool isPeriodic) {
  const auto found = find(address);
  if (found == live_.end()) return;
  Tracked& array = arrays_[found->second];
  requireKept(array);
  array.isPeriodic |= isPeriodic;
  std::erase_if(array.written, [&](const auto& element) { return isPeriodic || !element.second; });
}

void StaleShadows::noteSum(Index address) {
  const auto found = find(address);
  if (found == live_.end()) return;
  std::erase_if(log_, [&](const Logged& each) { return each.read.array == found->second; });
  arrays_[found->second].lostWrite.reset();
}

void StaleShadows::requireKept(const Tracked& array) {
  if (array.lostWrite)
    array.lostWrite->refuse(
        ", which it does not own: the owner never sees a write to a shadow without 'reduce_shadow'");
}

void StaleShadows::requireNoLostWrite() const {
  for (const auto& [name, array] : arrays_) requireKept(array);
}

StaleShadows::Verdict StaleShadows::verdictOn(const Read& read) const {
  const auto array = arrays_.find(read.array);
  if (array == arrays_.end() || read.tick >= std::ssize(paths_) || paths_[read.tick] != read.path)
    return kFine;
  for (const auto& [box, versions] : array->second.edges) {
    Index position = 0;
    bool holds = true;
    for (size_t axis = 0; axis < box.size(); ++axis) {
      holds &= box[axis].contains(read.indices[axis]);
      position = (position * box[axis].size()) + read.indices[axis] - box[axis].begin;
    }
    if (!holds) continue;
    const auto agreesAt = [&, &known = versions](Index tick) {
      const char* element =
          &std::prev(known.upper_bound(tick))->second[position * array->second.elementBytes];
      return hashOf(read.part.shift(addressesOf(element, 0).begin)) == read.hash;
    };
    // Outside a loop, the owner may have changed the element before the read or after it.
    if (agreesAt(read.tick + 1)) return kFine;
    return read.isWrite || !agreesAt(read.tick) ? kStale : read.isInLoop ? kRaced : kFine;
  }
  return kFine;
}

void StaleShadows::judge() {
  std::vector<std::vector<Read>> reads(world::size());
  for (const Logged& each : log_) reads[each.owner].push_back(each.read);
  std::vector<std::vector<char>> verdicts;
  for (const std::vector<Read>& asked : allToAll(NodeSet::everyone(), std::move(reads)))
    std::ranges::transform(asked, std::back_inserter(verdicts.emplace_back()),
                           [&](const Read& read) { return verdictOn(read); });
  verdicts = allToAll(NodeSet::everyone(), std::move(verdicts));
  std::vector<size_t> taken(world::size());
  for (const auto& [read, access, owner] : log_) {
    const char verdict = verdicts[owner][taken[owner]++];
    if (verdict == kFine) continue;
    if (verdict == kRaced)
      access.refuse(fmt::format(
          " from a shadow, while rank {} changes it in the same loop; iterations must be independent",
          owner));
    if (!read.isWrite)
      access.refuse(
          fmt::format(" from a shadow that is stale: rank {} has changed it since; a 'reflect' is missing, "
                      "too narrow, or not waited for",
                      owner));
    if (!arrays_[read.array].lostWrite) arrays_[read.array].lostWrite = access;
  }

  log_.clear();
  paths_ = {++meetings_};
  std::erase_if(arrays_, [&](const auto& array) {
    return !live_.contains(array.second.bytes.end) || live_[array.second.bytes.end] != array.first;
  });
  for (auto& [name, array] : arrays_)
    for (Edge& edge : array.edges) edge.versions = {{0, edge.versions.rbegin()->second}};
}

}  // namespace xmp
