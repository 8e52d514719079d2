#include "exec/steal/merge.h"

namespace xmp {

Merge::Merge(Workers& workers, const xmp_rt_launch& request, const Footprint& footprint)
    : workers_(workers), request_(request) {
  for (const Run& run : footprint) {
    if (!run.written()) continue;
    Written& written = written_[run.array];
    written.runs.push_back(run.bytes);
    written.hull = written.hull.hull(run.bytes);
  }
  for (auto& [array, written] : written_)
    written.before.assign(pointerTo(written.hull.begin), pointerTo(written.hull.end));
}

void Merge::takeFrom(size_t device) {
  for (const auto& [array, written] : written_) {
    const Interval hull = written.hull;
    const xmp_rt_label* label = request_.arrays[array].label;
    std::vector<char> after(hull.size());
    TaskGraph& graph = workers_.memory.graph;
    graph.wait({graph.download(device, label->name,
                               {workers_.memory.residency.find(hull.begin)->on(device, hull.begin),
                                addressesOf(after.data(), hull.size())})});
    workers_.memory.traffic[label].fromDevices += hull.size();
    for (const Interval run : written.runs)
      takeChanges(&written.before[run.begin - hull.begin], &after[run.begin - hull.begin], run);
  }
}

void Merge::undo() {
  for (const auto& [array, written] : written_)
    for (const Interval run : written.runs)
      std::copy_n(written.before.data() + (run.begin - written.hull.begin), run.size(), pointerTo(run.begin));
}

}  // namespace xmp
