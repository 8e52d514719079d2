#include "api/space.h"

#include <fmt/format.h>

#include "api/process.h"
#include "comm/world.h"
#include "core/messages.h"

namespace xmp {

Section sectionOf(const xmp_rt_site* site, const xmp_rt_reference& reference, int axis) {
  const xmp_rt_subscript& subscript = reference.subscripts[axis];
  const Interval whole = reference.space->axes[axis].range;
  if (subscript.kind != XMP_RT_RANGE) return {whole, 1, true};
  const auto given = [](Index number, Index otherwise) {
    return number == XMP_RT_ABSENT ? otherwise : number;
  };
  const Index step = given(subscript.step, 1);
  if (step == 0) fail(site, "a section's step is 0");
  const Index first = given(subscript.first, step > 0 ? whole.begin : whole.end - 1);
  const Index limit = given(subscript.last, step > 0 ? whole.end - 1 : whole.begin);
  const Index count = given(subscript.count, xmp_rt_trips(first, limit, step));
  if (count <= 0) return {};
  const Index last = first + ((count - 1) * step);
  const Interval range{std::min(first, last), std::max(first, last) + 1};
  if (whole.contains(range)) return {range, std::abs(step)};
  if (reference.space->isNodes)
    fail(site, fmt::format("a subscript names a node outside a dimension of {} nodes", whole.size()));
  fail(site, fmt::format("index {} is outside the template's range, {} to {}",
                         whole.contains(first) ? last : first, whole.begin, whole.end - 1));
}

const NodeSet& nodesOf(const xmp_rt_site* site, const xmp_rt_reference* reference) {
  const NodeSet& executing = Process::at(site).executing.nodes();
  if (reference == nullptr) return executing;
  std::vector<Section> sections(reference->space->axes.size());
  for (int axis = 0; axis < std::ssize(sections); ++axis) sections[axis] = sectionOf(site, *reference, axis);
  const std::vector<int> ranks = ownersOf(*reference->space, sections, world::rank());
  for (const int rank : ranks)
    if (executing.positionOf(rank) < 0)
      fail(site,
           fmt::format("this directive names rank {}, which is outside the enclosing task or loop iteration",
                       rank));
  return NodeSet::of(ranks);
}

}  // namespace xmp

using namespace xmp;

xmp_rt_space* xmp_rt_nodes(const xmp_rt_site* site, int rank, const xmp_rt_index* extents) {
  Process::at(site);
  std::vector<std::optional<Index>> shape;
  Index fixed = 1;
  for (const Index extent : std::span(extents, rank)) {
    shape.push_back(extent == XMP_RT_ABSENT ? std::nullopt : std::optional(extent));
    if (shape.back().value_or(1) < 1) fail(site, fmt::format("a node array's extent is {}", extent));
    fixed *= shape.back().value_or(1);
  }
  const auto grid = Grid::fit(shape, world::size());
  if (!grid)
    fail(site, fmt::format("this node array needs {}{} ranks, but the program runs on {}",
                           std::ranges::count(shape, std::optional<Index>()) != 0 ? "a multiple of " : "",
                           fixed, world::size()));
  auto* nodes = new xmp_rt_space{{{}, *grid}, true};
  for (int axis = 0; axis < rank; ++axis) nodes->axes.push_back({{0, grid->extents[axis]}, axis});
  return nodes;
}

xmp_rt_space* xmp_rt_template(const xmp_rt_site* site, int rank, const xmp_rt_index* bounds) {
  Process::at(site);
  auto* made = new xmp_rt_space;
  for (int axis = 0; axis < rank; ++axis, bounds += 2) made->axes.push_back({{bounds[0], bounds[1] + 1}});
  return made;
}

void xmp_rt_distribute(xmp_rt_space* target, unsigned blocked, const xmp_rt_space* nodes) {
  target->grid = nodes->grid;
  int gridAxis = 0;
  for (size_t axis = 0; axis < target->axes.size(); ++axis)
    if ((blocked >> axis & 1U) != 0) target->axes[axis].gridAxis = gridAxis++;
}

void xmp_rt_free_space(xmp_rt_space** space) { delete *space; }
