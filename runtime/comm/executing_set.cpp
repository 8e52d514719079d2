#include "comm/executing_set.h"

#include "comm/world.h"

namespace xmp {

const NodeSet& ExecutingSet::nodes() {
  const NodeSet* current = &NodeSet::everyone();
  for (Frame& frame : frames_) {
    if (frame.nodes == nullptr) frame.nodes = &inLineWithThisNode(*current, *frame.grid, frame.gridAxes);
    current = frame.nodes;
  }
  return *current;
}

const NodeSet& ExecutingSet::taskNodes() const {
  const NodeSet* task = task_;
  return task != nullptr ? *task : NodeSet::everyone();
}

void ExecutingSet::enterTask(const NodeSet& nodes) {
  frames_.push_back({.nodes = &nodes, .outerTask = task_.exchange(&nodes)});
}

void ExecutingSet::leave() {
  if (frames_.back().outerTask) task_ = *frames_.back().outerTask;
  frames_.pop_back();
}

void ExecutingSet::enterLoop(const Grid* grid, unsigned gridAxes) {
  frames_.push_back(grid != nullptr ? Frame{nullptr, grid, gridAxes} : Frame{&nodes()});
}

const NodeSet& inLineWithThisNode(const NodeSet& nodes, const Grid& grid, unsigned gridAxes, bool guests) {
  const bool admitsAll = (guests && !grid.hasSiblings) || grid.size() == world::size();
  if (gridAxes == 0 && admitsAll)
    return nodes;  // NOLINT(bugprone-return-const-ref-from-parameter): no set is temporary.
  const auto project = [&](int rank) {
    std::vector<int> coordinates = grid.coordinates(rank);
    for (size_t axis = 0; axis < coordinates.size(); ++axis)
      if ((gridAxes >> axis & 1U) == 0) coordinates[axis] = 0;
    return coordinates;
  };
  const std::vector<int> mine = project(world::rank());
  std::vector<int> ranks;
  std::ranges::copy_if(nodes.ranks(), std::back_inserter(ranks),
                       [&](int rank) { return (admitsAll || grid.holds(rank)) && project(rank) == mine; });
  return NodeSet::of(ranks);
}

}  // namespace xmp
