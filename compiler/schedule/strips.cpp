#include "schedule/strips.h"

#include <cmath>
#include <utility>

#include "schedule/cost.h"
#include "schedule/jam.h"
#include "schedule/lanes.h"

namespace xmp::ir {

Block Strips::vectorOf(const Stmt& loop) {
  return inLanes(kernel_, accumulators_, loop.body, loop.variable, lanes);
}

Block Strips::of(const Stmt& loop, const Block& vector, int vectors) {
  Block out;
  Expr from = loop.from;
  const double expected = expectedTripsOf(loop);
  const auto addGroups = [&](int count, Block body, double trips) {
    const Expr size = index(count) * lanes;
    const Expr end = define(kernel_, out, loop.variable->name + "_rest",
                            from + (binary("/", most(loop.to - from, index(0)), size) * size));
    out.push_back(forLoop(loop.variable, std::exchange(from, end), end, size, std::move(body)));
    out.back().expectedTrips = trips;
  };
  if (vectors > 1) addGroups(vectors, jam(accumulators_, vector, loop.variable, vectors, lanes), 0);
  addGroups(1, vector, std::floor(expected / kTypicalLanes));

  Block rest;
  const Expr mask = define(kernel_, rest, "active", support("leading", kTruth.lanes(), {loop.to - from}));
  append(rest, inLanes(kernel_, accumulators_, loop.body, loop.variable, lanes, mask));
  out.push_back(forLoop(loop.variable, from, least(from + index(1), loop.to), index(1), std::move(rest)));
  out.back().expectedTrips = expected < 4 * kTypicalLanes && std::fmod(expected, kTypicalLanes) > 0 ? 1 : 0;
  return out;
}

}  // namespace xmp::ir
