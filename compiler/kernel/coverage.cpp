#include "kernel/coverage.h"

#include <algorithm>

#include "kernel/build.h"
#include "kernel/polynomial.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

/// Subscripts from `low` to `high`; none if `high` is less.
struct Span {
  Polynomial low, high;
  bool operator==(const Span&) const = default;
};

/// Elements that have certainly been written.
struct Region {
  std::vector<const Field*> fields;
  std::vector<Span> spans;
  bool operator==(const Region&) const = default;
};

/// Absent where the code cannot be reached.
using State = std::optional<std::vector<Region>>;

/// Whether `more` is certain to be at least `less`.
bool reaches(const Polynomial& more, const Polynomial& less) {
  return (more - less).constant().value_or(-1) >= 0;
}

bool holds(const Region& outer, const Region& inner) {
  return outer.fields == inner.fields &&
         std::ranges::equal(outer.spans, inner.spans, [](const Span& wide, const Span& narrow) {
           return reaches(narrow.low, wide.low) && reaches(wide.high, narrow.high);
         });
}

/// Absent if they are apart, or may be.
std::optional<Span> overlap(const Span& first, const Span& second) {
  const auto below = (first.low - second.low).constant();
  const auto above = (first.high - second.high).constant();
  if (!below || !above) return std::nullopt;
  const Span both{*below > 0 ? first.low : second.low, *above < 0 ? first.high : second.high};
  return reaches(both.low, both.high + 1) ? std::nullopt : std::optional(both);
}

/// What two regions have in common, but along the subscript `continued`, where it has what either has.
std::optional<Region> combination(Region first, const Region& second, std::optional<size_t> continued) {
  if (first.fields != second.fields) return std::nullopt;
  for (size_t axis = 0; axis < first.spans.size(); ++axis) {
    Span& span = first.spans[axis];
    const Span& other = second.spans[axis];
    std::optional<Span> result;
    if (axis != continued) {
      result = overlap(span, other);
    } else if (reaches(span.high + 1, other.low) && !reaches(span.low, other.low) &&
               !reaches(span.high, other.high)) {
      result = {span.low, other.high};
    }
    if (!result) return std::nullopt;
    span = *result;
  }
  return first;
}

/// Keeps only the largest regions, so that elements that are written one by one become one.
void add(std::vector<Region>& regions, const Region& region) {
  constexpr size_t kMostRegions = 1024;
  if (std::ranges::any_of(regions, [&](const Region& other) { return holds(other, region); })) return;
  std::erase_if(regions, [&](const Region& other) { return holds(region, other); });
  std::vector<Region> unions;
  for (const Region& other : regions)
    for (size_t axis = 0; axis < region.spans.size(); ++axis)
      for (const auto& whole : {combination(other, region, axis), combination(region, other, axis)})
        if (whole) unions.push_back(*whole);
  if (regions.size() < kMostRegions) regions.push_back(region);
  for (const Region& whole : unions) add(regions, whole);
}

State meet(const State& first, const State& second) {
  if (!first || !second || first == second) return first ? first : second;
  std::vector<Region> common;
  for (const Region& one : *first)
    for (const Region& other : *second)
      if (const auto both = combination(one, other, std::nullopt)) add(common, *both);
  return common;
}

Span valuesOf(const Stmt& loop) {
  const Polynomial from(loop.from);
  const Polynomial to(loop.to);
  return loop.descending ? Span{to + 1, from} : Span{from, to - 1};
}

/// What one iteration's region becomes when the loop's index takes all of `values`.
std::optional<Region> swept(Region region, const Stmt& loop, Span values) {
  const long step = std::abs(constantOf(loop.step).value_or(0));
  if (step == 0 || !isStable(loop.from) || !isStable(loop.to)) return std::nullopt;
  if (step > 1) {
    const auto length = (values.high - values.low).constant();
    if (!length || *length < 0) return std::nullopt;
    values = loop.descending ? Span{values.low + (*length % step), values.high}
                             : Span{values.low, values.high - (*length % step)};
  }
  int moving = 0;
  for (Span& span : region.spans) {
    if (!span.low.dependsOn({loop.variable}) && !span.high.dependsOn({loop.variable})) continue;
    // Each iteration's elements must continue those of the one before.
    const long stride = span.low.stride(loop.variable).value_or(0);
    if (stride == 0 || span.high + 1 - span.low != std::abs(stride) * step) return std::nullopt;
    const auto distance = [&](const Polynomial& to) {
      return (to - Polynomial(ref(loop.variable))) * stride;
    };
    span = {span.low + distance(stride > 0 ? values.low : values.high),
            span.high + distance(stride > 0 ? values.high : values.low)};
    ++moving;
  }
  return moving == 1 ? std::optional(region) : std::nullopt;
}

std::vector<Expr> extentsOf(const Node& reference) {
  std::vector<Expr> extents;
  for (const Dimension& dimension : reference.variable->dimensions) extents.push_back(dimension.extent);
  for (const Field* field : reference.fields)
    for (const long extent : field->extents) extents.push_back(index(extent));
  return extents;
}

class Coverage {
 public:
  explicit Coverage(const Variable* variable) : variable_(variable) {}

  Expr exposed() const { return exposed_; }

  State walk(const Block& block, State state) {
    for (const Stmt& statement : block) {
      if (!state) break;
      for (const Expr& read : readsOf(statement))
        if (read->variable == variable_ && !exposed_ && !covers(*state, *read)) exposed_ = read;
      state = after(statement, std::move(*state));
    }
    return state;
  }

 private:
  State after(const Stmt& statement, std::vector<Region> regions) {
    switch (statement.kind) {
      case Assign: addWrite(regions, *targetOf(statement)); break;
      case If: return meet(walk(statement.body, regions), walk(statement.otherwise, regions));
      case While: {
        walk(statement.body, regions);
        if (constantOf(statement.value) == 1) return std::nullopt;
        break;
      }
      case For:
        return mentions(statement.body, variable_) || escapes(statement.body) ? afterLoop(statement, regions)
                                                                              : regions;
      case Scope: {
        exits_.erase(statement.label);
        const State end = walk(statement.body, regions);
        return meet(end, exits_[statement.label]);
      }
      case Exit: exits_[statement.label] = meet(regions, exits_[statement.label]); return std::nullopt;
      case Declare:
      case Effect: break;
    }
    return regions;
  }

  void addWrite(std::vector<Region>& regions, const Node& target) const {
    if (target.variable != variable_ || !std::ranges::all_of(target.operands, isStable)) return;
    Region region{target.fields, {}};
    for (const Expr& subscript : target.operands)
      region.spans.push_back({Polynomial(subscript), Polynomial(subscript)});
    add(regions, region);
  }

  State afterLoop(const Stmt& loop, std::vector<Region> regions) {
    const Span values = valuesOf(loop);
    const bool runs = isNonNegative(values.high - values.low);
    const State none = std::vector<Region>();
    const std::vector<Region> gained = Coverage(variable_).walk(loop.body, none).value_or(*none);

    const Polynomial current(ref(loop.variable));
    const Span earlier = loop.descending ? Span{current + 1, values.high} : Span{values.low, current - 1};
    std::vector<Region> inside = regions;
    for (const Region& region : gained) {
      if (const auto before = swept(region, loop, earlier)) add(inside, *before);
      if (const auto all = swept(region, loop, values)) add(regions, *all);
      const auto moves = [&](const Span& span) {
        return span.low.dependsOn({loop.variable}) || span.high.dependsOn({loop.variable});
      };
      if (runs && std::ranges::none_of(region.spans, moves)) add(regions, region);
    }
    loops_.push_back(&loop);
    walk(loop.body, inside);
    loops_.pop_back();
    return regions;
  }

  bool isNonNegative(Polynomial value) const {
    for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
      const auto stride = value.stride((*loop)->variable);
      if (!stride) return false;
      const Span values = valuesOf(**loop);
      value =
          value + (((*stride > 0 ? values.low : values.high) - Polynomial(ref((*loop)->variable))) * *stride);
    }
    return value.constant().value_or(-1) >= 0;
  }

  bool covers(const std::vector<Region>& regions, const Node& read) const {
    const std::vector<Expr> extents = extentsOf(read);
    return std::ranges::any_of(regions, [&](const Region& region) {
      if (region.fields != read.fields) return false;
      for (size_t axis = 0; axis < extents.size(); ++axis) {
        const auto& [low, high] = region.spans[axis];
        const Polynomial subscript(read.operands[axis]);
        const bool isWhole = extents[axis] && low == 0 && high + 1 == Polynomial(extents[axis]);
        if (!isWhole && !(isNonNegative(subscript - low) && isNonNegative(high - subscript))) return false;
      }
      return true;
    });
  }

  const Variable* variable_;
  Expr exposed_;
  std::map<int, State> exits_;
  std::vector<const Stmt*> loops_;
};

}  // namespace

Expr exposedRead(const Block& block, const Variable* variable) {
  Coverage coverage(variable);
  coverage.walk(block, std::vector<Region>());
  return coverage.exposed();
}

}  // namespace xmp::ir
