#include "pgas/mapping/space.h"

#include <fmt/format.h>

#include <utility>

#include "base/messages.h"

namespace xmp {

const NodeSet& membersOf(const xmp_rt_space& nodes) {
  std::vector<Section> all;
  for (const Template::Axis& axis : nodes.axes) all.push_back({axis.range});
  return NodeSet::of(ownersOf(nodes, all, world::rank()));
}

void requireDeclared(const xmp_rt_site* site, const xmp_rt_space* space) {
  if (space == nullptr)
    fail(site,
         "a constructor runs this directive, but its nodes or its template wait for the file's constructors "
         "to "
         "give them a shape");
}

bool namesExecutingSet(const xmp_rt_site* site, const xmp_rt_reference& reference) {
  if (reference.subscripts[0].kind != XMP_RT_OWN) requireDeclared(site, reference.space);
  return reference.space == nullptr;
}

void requireFixed(const xmp_rt_site* site, const xmp_rt_space& space) {
  if (!space.isFixed)
    fail(site, "the template is used before a 'template_fix' has given it a shape and a distribution");
}

std::vector<Section> sectionsOf(const xmp_rt_site* site, const xmp_rt_reference& reference) {
  requireFixed(site, *reference.space);
  std::vector<Section> sections(reference.space->axes.size());
  for (int axis = 0; axis < std::ssize(sections); ++axis) sections[axis] = sectionOf(site, reference, axis);
  return sections;
}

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
  if (whole.contains(range)) return {range, std::abs(step), false, step < 0};
  if (reference.space->isNodes)
    fail(site, "a subscript names a node outside a dimension of {} nodes", whole.size());
  fail(site, "index {} is outside the template's range, {} to {}", whole.contains(first) ? last : first,
       whole.begin, whole.end - 1);
}

const NodeSet& nodesOf(const xmp_rt_site* site, const xmp_rt_reference* reference, const NodeSet& executing) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no set is temporary.
  if (reference == nullptr || namesExecutingSet(site, *reference)) return executing;
  const std::vector<int> ranks = ownersOf(*reference->space, sectionsOf(site, *reference), world::rank());
  for (const int rank : ranks)
    if (executing.positionOf(rank) < 0)
      fail(site, "this directive names rank {}, which is outside the enclosing task or loop iteration", rank);
  return NodeSet::of(ranks);
}

namespace {

void distribute(const xmp_rt_site* site, Template::Axis& axis, const xmp_rt_format& format, int nodes) {
  const Index extent = axis.range.size();
  const bool hasWidth = format.width != XMP_RT_ABSENT;
  if (format.kind == XMP_RT_GBLOCK) {
    if (hasWidth && format.width < nodes) fail(site, "this gblock needs a size for each of {} nodes", nodes);
    for (const int size : std::span(format.sizes, nodes)) {
      if (size < 0) fail(site, "one of this gblock's sizes is {}", size);
      axis.ends.push_back((axis.ends.empty() ? 0 : axis.ends.back()) + size);
    }
    if (axis.ends.back() != extent)
      fail(site, "this gblock's sizes add up to {}, but the dimension has {} indices", axis.ends.back(),
           extent);
    return;
  }
  if (hasWidth && format.width < 1)
    fail(site, "this distribution's width is {}; expected at least 1", format.width);
  if (format.kind == XMP_RT_CYCLIC) {
    axis.cycle = hasWidth ? format.width : 1;
  } else if (hasWidth) {
    if (format.width * nodes < extent)
      fail(site, "{} blocks of {} cannot hold the dimension's {} indices", nodes, format.width, extent);
    for (int node = 1; node <= nodes; ++node) axis.ends.push_back(node * format.width);
  }
}

void setBounds(xmp_rt_space& space, const Index* bounds) {
  if (bounds == nullptr) return;
  for (size_t axis = 0; axis < space.axes.size(); ++axis)
    space.axes[axis].range = {bounds[2 * axis], bounds[(2 * axis) + 1] + 1};
  space.hasBounds = true;
}

bool lacksSizes(const xmp_rt_format& format) {
  return format.kind == XMP_RT_GBLOCK && format.sizes == nullptr;
}

/// Does nothing while something is missing.
void fix(const xmp_rt_site* site, xmp_rt_space& space) {
  if (!space.hasBounds || std::ranges::any_of(space.formats, lacksSizes)) return;
  space.grid = space.nodes->grid;
  int gridAxis = 0;
  auto format = space.formats.begin();
  for (Template::Axis& axis : space.axes) {
    axis = {axis.range, format->kind == XMP_RT_WHOLE ? -1 : gridAxis++};
    if (axis.gridAxis >= 0) distribute(site, axis, *format, space.grid.extents[axis.gridAxis]);
    ++format;
  }
  space.isFixed = true;
  for (const auto& [waiter, action] : std::exchange(space.whenFixed, {})) action();
}

std::vector<std::optional<Index>> shapeOf(const xmp_rt_site* site, std::span<const Index> extents,
                                          const std::map<int, int>& chosen) {
  const bool isOpen = std::ranges::count(extents, XMP_RT_ABSENT) > 1;
  std::vector<std::optional<Index>> shape;
  for (const Index extent : extents) {
    const auto given = chosen.find(static_cast<int>(extents.size() - 1 - shape.size()));
    shape.push_back(extent == XMP_RT_ABSENT ? std::nullopt : std::optional(extent));
    if (!shape.back() && isOpen && given != chosen.end()) shape.back() = given->second;
    if (shape.back().value_or(1) < 1) fail(site, "a node array's extent is {}", extent);
  }
  return shape;
}

/// The ranks that a node makes a node array of.
std::vector<int> ranksSeenFrom(const Template& parent, const std::vector<Section>& sections, int rank) {
  const Template seen{parent.axes, parent.grid.seenFrom(rank)};
  return ownersOf(seen, sections, seen.grid.rank(seen.grid.coordinates(rank)));
}

Siblings siblingsOf(const Template& parent, const std::vector<Section>& sections) {
  Siblings siblings;
  std::map<std::vector<int>, int> numbers;
  for (int rank = 0; rank < world::size(); ++rank) {
    const auto [sibling, isNew] = numbers.try_emplace(ranksSeenFrom(parent, sections, rank), numbers.size());
    if (isNew) siblings.members.push_back(sibling->first);
    siblings.byRank.push_back(sibling->second);
  }
  return siblings;
}

}  // namespace

xmp_rt_space* makeNodes(const xmp_rt_site* site, std::span<const Index> extents, const xmp_rt_reference* from,
                        const NodeSet& executing, const Settings& settings, Descriptors& descriptors) {
  const std::vector<std::optional<Index>> shape = shapeOf(site, extents, settings.nodeSizes);
  auto* nodes = new xmp_rt_space(descriptors);
  nodes->isNodes = nodes->hasBounds = nodes->isFixed = true;
  nodes->isExecutingSet = from != nullptr && namesExecutingSet(site, *from);
  std::vector<int> ranks = (nodes->isExecutingSet ? executing : NodeSet::everyone()).ranks();
  if (from != nullptr && from->space != nullptr) {
    nodes->nodes = from->space;
    nodes->sections = sectionsOf(site, *from);
    ranks = ranksSeenFrom(*from->space, nodes->sections, world::rank());
  }

  const auto grid = ranks.empty() ? std::nullopt : Grid::fit(shape, static_cast<int>(ranks.size()));
  Index fixed = 1;
  for (const auto& extent : shape) fixed *= extent.value_or(1);
  if (!grid)
    fail(site, "this node array needs {}{} ranks, but {} {}",
         std::ranges::count(shape, std::optional<Index>()) != 0 ? "a multiple of " : "", fixed,
         from == nullptr ? "the program runs on" : "it is given", ranks.size());
  nodes->grid = *grid;
  nodes->grid.seat(ranks);
  nodes->grid.hasSiblings = nodes->nodes != nullptr && (nodes->nodes->grid.hasSiblings ||
                                                        std::ranges::any_of(nodes->sections, &Section::own));
  if (nodes->grid.hasSiblings)
    nodes->grid.siblings = &*descriptors.siblings.insert(siblingsOf(*nodes->nodes, nodes->sections)).first;
  for (int axis = 0; axis < std::ssize(extents); ++axis)
    nodes->axes.push_back({{0, grid->extents[axis]}, axis});
  return nodes;
}

xmp_rt_space* makeTemplate(int rank, const Index* bounds, Descriptors& descriptors) {
  auto* made = new xmp_rt_space(descriptors);
  made->axes.resize(rank);
  setBounds(*made, bounds);
  return made;
}

void distributeTemplate(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                        const xmp_rt_space* nodes) {
  requireDeclared(site, target);
  requireDeclared(site, nodes);
  target->nodes = nodes;
  target->formats.assign(formats, formats + target->axes.size());
  fix(site, *target);
}

void fixTemplate(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                 const Index* bounds) {
  requireDeclared(site, target);
  const std::optional<Template> before = target->isFixed ? std::optional<Template>(*target) : std::nullopt;
  for (size_t axis = 0; formats != nullptr && axis < target->axes.size(); ++axis) {
    xmp_rt_format& format = target->formats[axis];
    if (format.kind == XMP_RT_CYCLIC &&
        std::max<Index>(format.width, 1) != std::max<Index>(formats[axis].width, 1))
      fail(site, "this cycle's width is not the one that the template is distributed by");
    format = formats[axis];
  }
  setBounds(*target, bounds);
  fix(site, *target);
  if (!target->isFixed)
    fail(site, "this template still needs {}", target->hasBounds ? "its gblock's sizes" : "a shape");
  if (before && *before != *target) fail(site, "this template is already fixed, and cannot change");
}

}  // namespace xmp
