#include "memory/records/list.h"

namespace xmp {

Interval RecordList::bytesOf(Interval positions) const {
  if (positions.empty()) return {};
  return {slots_[positions.begin] * recordBytes_, (slots_[positions.end - 1] + Index{1}) * recordBytes_};
}

Index RecordList::endOfRun(Interval positions) const {
  const std::span rest = slots().subspan(positions.begin, positions.size());
  const auto follows = [&](const int& slot) { return slot - rest.front() == &slot - rest.data(); };
  return positions.begin + (std::ranges::partition_point(rest, follows) - rest.begin());
}

std::vector<RecordList::Parcel> RecordList::parcelsIn(Interval bytes) const {
  // A kernel at each end takes about as long as this many transfers.
  constexpr size_t kMostRuns = 4;
  const auto positionOf = [&](Index slot) { return std::ranges::lower_bound(slots_, slot) - slots_.begin(); };
  Interval positions{positionOf(bytes.begin / recordBytes_), positionOf(ceilDiv(bytes.end, recordBytes_))};
  std::vector<Parcel> parcels;
  const auto addRun = [&](Interval run) {
    const Interval part = bytesOf(run).intersect(bytes);
    parcels.push_back({part, {}, part.shift((run.begin - slots_[run.begin]) * recordBytes_)});
  };
  for (Interval rest = positions; parcels.size() <= kMostRuns;) {
    if (rest.empty() || bytes.empty()) return parcels;
    const Index end = endOfRun(rest);
    addRun({std::exchange(rest.begin, end), end});
  }
  parcels.clear();
  if (bytesOf(positions).begin < bytes.begin) addRun(Interval{0, 1}.shift(positions.begin++));
  if (bytesOf(positions).end > bytes.end) addRun(Interval{0, 1}.shift(--positions.end));
  parcels.push_back(
      {bytesOf(positions), positions, {positions.begin * recordBytes_, positions.end * recordBytes_}});
  return parcels;
}

}  // namespace xmp
