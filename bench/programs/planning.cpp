// Prints the seconds that one rank takes over each kind of planning, in a job of the given number of ranks.
// A rank's block has the same size, and with periodic shadows the same number of messages, in any job.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "layout/halo_plan.h"
#include "layout/indirect/ghosts.h"
#include "layout/move_plan.h"

namespace xmp {
namespace {

constexpr Index kBlock = 64;
constexpr Width kShadow{.below = 1, .above = 1, .periodic = true};

/// A matrix in blocks, over a grid whose `dimensions` extents are all `*`.
ArrayLayout matrixOn(int ranks, int dimensions) {
  ArrayLayout array;
  array.with.grid = Grid::fit(std::vector<std::optional<Index>>(dimensions), ranks).value();
  for (int axis = 0; axis < 2; ++axis) {
    const bool isDistributed = axis < dimensions;
    const Index extent = kBlock * (isDistributed ? array.with.grid.extents[axis] : 1);
    array.with.axes.push_back({{0, extent}, isDistributed ? axis : -1});
    array.axes.push_back({extent, axis, 0, kShadow});
  }
  return array;
}

/// All the rows but one, from `first`.
MoveSide rowsOf(const ArrayLayout& array, Index first) {
  return {array, {{first, array.axes[0].extent - 1, 1, true}, {0, array.axes[1].extent, 1, true}}};
}

/// What a rank asks for if it uses each of the rows of the ranks before and after it. Returns how many it
/// asks.
size_t planGhosts(const ArrayLayout& array, int rank) {
  const RecordMap records(array, 1, rank);
  GhostTable ghosts;
  const Index rows = array.axes[0].extent;
  for (const Index distance : {rows - kBlock, kBlock})
    for (Index row = 0; row < kBlock; ++row)
      ghosts.add(((rank * kBlock) + distance + row) % rows, records.stored() + std::ssize(ghosts.entries()));
  return requestsFor(ghosts, records, 1).keys.size();
}

/// The least over batches, which grow until one lasts 20 ms. `plan` returns a size, which must not be 0.
void printSeconds(const char* name, const auto& plan) {
  using Clock = std::chrono::steady_clock;
  double least = std::numeric_limits<double>::infinity();
  for (long calls = 1, longBatches = 0; longBatches < 3;) {
    const auto start = Clock::now();
    for (long call = 0; call < calls; ++call)
      if (plan() == 0) std::abort();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    least = std::min(least, seconds / static_cast<double>(calls));
    if (seconds < 0.02)
      calls *= 2;
    else
      ++longBatches;
  }
  std::printf("%s %.4e\n", name, least);
}

void printPlanning(int ranks) {
  const int rank = ranks / 2;
  const ArrayLayout rows = matrixOn(ranks, 1);
  const ArrayLayout tiles = matrixOn(ranks, 2);
  const std::vector widths{kShadow, kShadow};
  const MoveSide to = rowsOf(rows, 1);
  const MoveSide from = rowsOf(rows, 0);
  printSeconds("rows", [&] { return matrixOn(ranks, 1).stored(rank).size(); });
  printSeconds("tiles", [&] { return matrixOn(ranks, 2).stored(rank).size(); });
  printSeconds("reflect", [&] { return planHalo(tiles, widths, false, rank).receives.size(); });
  printSeconds("ghosts", [&] { return planGhosts(rows, rank); });
  printSeconds("gmove", [&] { return planMove(to, from, rank).receives.size(); });
}

}  // namespace
}  // namespace xmp

int main(int argc, char** argv) {
  const int ranks = argc == 2 ? std::atoi(argv[1]) : 0;
  if (ranks < 1) {
    std::fprintf(stderr, "usage: %s ranks\n", argv[0]);
    return 2;
  }
  xmp::printPlanning(ranks);
}
