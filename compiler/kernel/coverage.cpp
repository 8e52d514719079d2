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

State meet(State first, const State& second) {
  if (!first || !second) return first ? first : second;
  std::erase_if(*first, [&](const Region& region) { return std::ranges::count(*second, region) == 0; });
  return first;
}

/// The union of a region and one that continues it along one subscript.
std::optional<Region> joined(Region first, const Region& second) {
  if (first.fields != second.fields) return std::nullopt;
  for (size_t axis = 0; axis < first.spans.size(); ++axis) {
    if (first.spans[axis] == second.spans[axis]) continue;
    if (first.spans[axis].high + 1 != second.spans[axis].low) return std::nullopt;
    const Span whole{first.spans[axis].low, second.spans[axis].high};
    first.spans[axis] = second.spans[axis];
    if (first != second) return std::nullopt;
    first.spans[axis] = whole;
    return first;
  }
  return std::nullopt;
}

void add(std::vector<Region>& regions, const Region& region) {
  constexpr size_t kMostRegions = 256;
  if (regions.size() >= kMostRegions || std::ranges::count(regions, region) != 0) return;
  regions.push_back(region);
  for (const Region& other : std::vector(regions))
    for (const auto& whole : {joined(other, region), joined(region, other)})
      if (whole) add(regions, *whole);
}

Span valuesOf(const Stmt& loop) {
  const Polynomial from(loop.from);
  const Polynomial to(loop.to);
  return loop.descending ? Span{to + 1, from} : Span{from, to - 1};
}

/// What one iteration's region becomes when the loop's index takes all of `values`.
std::optional<Region> swept(Region region, const Stmt& loop, const Span& values) {
  int moving = 0;
  for (Span& span : region.spans) {
    if (!span.low.dependsOn({loop.variable}) && !span.high.dependsOn({loop.variable})) continue;
    if (span.low != span.high || span.low.stride(loop.variable) != 1) return std::nullopt;
    const Polynomial offset = span.low - Polynomial(ref(loop.variable));
    span = {values.low + offset, values.high + offset};
    ++moving;
  }
  const bool isDense =
      std::abs(constantOf(loop.step).value_or(0)) == 1 && isStable(loop.from) && isStable(loop.to);
  return moving == 1 && isDense ? std::optional(region) : std::nullopt;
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
