#include "schedule/cpu/strips.h"

#include <cmath>

#include "ir/polynomial.h"
#include "schedule/cost.h"
#include "schedule/cpu/fewer_loads.h"
#include "schedule/cpu/jam.h"
#include "schedule/cpu/lanes.h"
#include "schedule/cpu/streams.h"

namespace xmp::ir {

namespace {

/// With so few, a masked vector takes longer than its iterations do one by one.
constexpr long kMostPlainLanes = 4;
constexpr long kLongestNearLine = 4096;

/// Spells equal subscripts alike, so that the next compiler sees which loads are the same.
Expr withPlainSubscripts(const Expr& expr) {
  if (expr->kind != Kind::Ref) return expr;
  std::vector<Expr> subscripts = expr->operands;
  for (Expr& subscript : subscripts)
    if (isStable(subscript) &&
        !anyNode(subscript, [](const Node& node) { return node.type.scalar == Scalar::U32; }))
      subscript = Polynomial(subscript).toExpr();
  return withOperands(expr, std::move(subscripts));
}

}  // namespace

Block Strips::vectorOf(const Stmt& loop) {
  return inLanes(kernel_, accumulators_, loop.body, loop.variable, lanes);
}

Stmt Strips::masked(const Stmt& loop, const Expr& from, const Expr& to) {
  // The loop's own index might overflow on its way past the end.
  Variable* first = kernel_.add({loop.variable->name + "_edge", kIndex, Role::Index});
  Block body{declare(loop.variable), assign(ref(loop.variable), ref(first))};
  const Expr mask =
      define(kernel_, body, "active", intrinsic(Op::Leading, kTruth.lanes(), {to - ref(first)}));
  append(body, inLanes(kernel_, accumulators_, loop.body, loop.variable, lanes, mask));
  Stmt edge = forLoop(first, from, to, lanes, std::move(body));
  const double expected = expectedTripsOf(loop);
  edge.expectedTrips = expected < 4 * kTypicalLanes && std::fmod(expected, kTypicalLanes) > 0 ? 1 : 0;
  edge.unrolling = Stmt::Unrolling::None;
  return edge;
}

Stmt Strips::plain(const Stmt& loop, const Expr& from, const Expr& to, const Expr& most) {
  Variable* count = kernel_.add({loop.variable->name + "_edge", kIndex, Role::Index});
  Block body{declare(loop.variable), assign(ref(loop.variable), from + ref(count))};
  append(body, loop.body);
  // The next compiler does not vectorise a loop that it knows to be so short.
  Stmt edge = forLoop(count, index(0), least(to - from, most), index(1), std::move(body));
  edge.expectedTrips = 1;
  if (!constantTrips(loop)) edge.unrolling = Stmt::Unrolling::None;
  return edge;
}

Stmt Strips::overlapping(const Stmt& loop, const Block& vector, const Expr& from, const Expr& to) {
  Variable* first = kernel_.add({loop.variable->name + "_edge", kIndex, Role::Index});
  Block body{declare(loop.variable), assign(ref(loop.variable), least(ref(first), loop.to - lanes))};
  append(body, vector);
  Stmt edge = forLoop(first, from, to, lanes, std::move(body));
  edge.expectedTrips = 1;
  edge.unrolling = Stmt::Unrolling::None;
  return edge;
}

Stmt Strips::onBothSides(const Stmt& loop, const Expr& begin, const Expr& end,
                         const std::function<Block(const Expr&, const Expr&)>& stretch) {
  Variable* side = kernel_.add({"side", kInt, Role::Index});
  const Expr isEnd = cast(kTruth, ref(side));
  Stmt sides = forLoop(side, index(0), index(2), index(1),
                       stretch(select(isEnd, end, loop.from), select(isEnd, loop.to, begin)));
  sides.unrolling = Stmt::Unrolling::None;
  sides.expectedTrips = 1;
  return sides;
}

Stmt Strips::around(const Stmt& loop, const Stmt& interior, bool hasPlainEdges) {
  return onBothSides(loop, interior.from, interior.to, [&](const Expr& from, const Expr& to) {
    Stmt side = loop;
    side.from = from;
    side.to = to;
    side.expectedTrips = 1;
    return hasPlainEdges ? Block{side} : of(side);
  });
}

Block Strips::of(const Stmt& loop, const Block& vector, const StripShape& shape) {
  const std::string& name = loop.variable->name;
  const Expr size = index(shape.vectors) * lanes;
  Block out;
  Expr begin = loop.from;
  Expr count = most(loop.to - loop.from, index(0));
  Block whole = jam(accumulators_, shape.shuffles ? withMiddlesShuffled(vector) : vector, loop.variable,
                    shape.vectors, lanes);
  if (shape.prefetches) {
    Block prefetches = prefetchesFor(loop, shape.vectors);
    // A short line that is swept again and again stays in the first cache.
    if (loop.variable == kernel_.sharedIndex() && !hasLoop(loop.body) && !prefetches.empty())
      prefetches = {ifThen(less(index(kLongestNearLine), count), std::move(prefetches))};
    whole.insert(whole.begin(), prefetches.begin(), prefetches.end());
  }
  Variable* top = nullptr;
  Expr bottom;
  if (shape.rows != nullptr) {
    Variable* row = shape.rows->variable;
    top = kernel_.add({row->name + "_top", kIndex, Role::Index});
    bottom = least(ref(top) + index(shape.height), shape.rows->to);
    append(out, {declare(row), assign(ref(row), ref(top))});
    whole = jam(accumulators_, whole, row, shape.height, index(1));
    rewrite(whole, withPlainSubscripts);
    count = select(less(shape.rows->to - ref(top), index(shape.height)), index(0), count);
  }
  if (shape.alignedWith) {
    const Expr first = rewrite(shape.alignedWith, substituting({{loop.variable, loop.from}}));
    const Expr skipped = define(kernel_, out, "skipped", intrinsic(Op::UntilAligned, kInt, {first, count}));
    begin = begin + skipped;
    count = count - skipped;
  }
  const Expr end = define(kernel_, out, name + "_rest", begin + (binary(Op::Div, count, size) * size));
  Block middle = takeCommonLoads(kernel_, whole, loop.variable);
  middle.push_back(forLoop(loop.variable, begin, end, size, std::move(whole)));
  middle.back().expectedTrips = std::floor(expectedTripsOf(loop) / kTypicalLanes) / shape.vectors;
  middle.back().unrolling = Stmt::Unrolling::None;
  append(out, middle.size() > 1 ? Block{ifThen(less(begin, end), std::move(middle))} : std::move(middle));

  const auto partial = [&](const Expr& from, const Expr& to) {
    if (!shape.hasPlainEdges || shape.rows != nullptr) return masked(loop, from, to);
    return ifThen(less(index(kMostPlainLanes), lanes), {masked(loop, from, to)},
                  {plain(loop, from, to, size)});
  };
  const auto edge = [&](const Expr& from, const Expr& to) {
    if (!shape.mayRepeat) return partial(from, to);
    Stmt choice =
        ifThen(less(loop.to - loop.from, lanes), {partial(from, to)}, {overlapping(loop, vector, from, to)});
    choice.expectedTrips = 0;
    return choice;
  };
  Stmt edges = shape.alignedWith
                   ? onBothSides(loop, begin, end,
                                 [&](const Expr& from, const Expr& to) { return Block{edge(from, to)}; })
                   : edge(end, loop.to);
  if (shape.rows == nullptr) {
    out.push_back(std::move(edges));
    if (!shape.hasPlainEdges || constantTrips(loop) || loop.variable == kernel_.sharedIndex()) return out;
    // A loop over a point's coordinates would spend its time on finding its edges.
    const Expr few = index(kMostPlainLanes);
    Stmt choice =
        ifThen(less(loop.to - loop.from, few), {plain(loop, loop.from, loop.to, few)}, std::move(out));
    choice.body.front().unrolling = Stmt::Unrolling::Free;
    return {std::move(choice)};
  }
  out.push_back(forLoop(shape.rows->variable, ref(top), bottom, index(1), {std::move(edges)}));
  out.back().unrolling = Stmt::Unrolling::None;
  out.back().expectedTrips = shape.height;
  Stmt bands = forLoop(top, shape.rows->from, shape.rows->to, index(shape.height), std::move(out));
  bands.expectedTrips = expectedTripsOf(*shape.rows) / shape.height;
  return {std::move(bands)};
}

}  // namespace xmp::ir
