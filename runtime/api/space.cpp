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

namespace {

void distribute(const xmp_rt_site* site, Template::Axis& axis, const xmp_rt_format& format, int nodes) {
  const Index extent = axis.range.size();
  const bool hasWidth = format.width != XMP_RT_ABSENT;
  if (format.kind == xmp_rt_format::XMP_RT_GBLOCK) {
    if (format.sizes == nullptr || (hasWidth && format.width < nodes))
      fail(site, fmt::format("this gblock needs a size for each of {} nodes", nodes));
    for (const int size : std::span(format.sizes, nodes)) {
      if (size < 0) fail(site, fmt::format("one of this gblock's sizes is {}", size));
      axis.ends.push_back((axis.ends.empty() ? 0 : axis.ends.back()) + size);
    }
    if (axis.ends.back() != extent)
      fail(site, fmt::format("this gblock's sizes add up to {}, but the dimension has {} indices",
                             axis.ends.back(), extent));
    return;
  }
  if (hasWidth && format.width < 1)
    fail(site, fmt::format("this distribution's width is {}; expected at least 1", format.width));
  if (format.kind == xmp_rt_format::XMP_RT_CYCLIC) {
    axis.cycle = hasWidth ? format.width : 1;
  } else if (hasWidth) {
    if (format.width * nodes < extent)
      fail(site, fmt::format("{} blocks of {} cannot hold the dimension's {} indices", nodes, format.width,
                             extent));
    for (int node = 1; node <= nodes; ++node) axis.ends.push_back(node * format.width);
  }
}

}  // namespace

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

void xmp_rt_distribute(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                       const xmp_rt_space* nodes) {
  target->grid = nodes->grid;
  int gridAxis = 0;
  for (Template::Axis& axis : target->axes) {
    const xmp_rt_format& format = *formats++;
    if (format.kind == xmp_rt_format::XMP_RT_WHOLE) continue;
    axis.gridAxis = gridAxis++;
    distribute(site, axis, format, nodes->grid.extents[axis.gridAxis]);
  }
}

void xmp_rt_free_space(xmp_rt_space** space) { delete *space; }
