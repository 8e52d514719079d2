#include "plan/inspect/conflicts.h"

namespace xmp {
namespace {

struct IterationUse {
  Interval bytes;
  Index iteration = 0;
  bool writes = false;
};

/// How far the uses so far reach: the furthest, and the furthest of any other iteration.
class Frontier {
 public:
  bool isPassedBy(const IterationUse& use) const {
    return use.bytes.begin >= (use.iteration == iteration_ ? othersEnd_ : end_);
  }
  void add(const IterationUse& use) {
    if (use.iteration != iteration_) othersEnd_ = std::max(othersEnd_, std::min(end_, use.bytes.end));
    if (use.bytes.end <= end_) return;
    end_ = use.bytes.end;
    iteration_ = use.iteration;
  }

 private:
  Index end_ = 0, iteration_ = -1, othersEnd_ = 0;
};

bool anyMeet(std::vector<IterationUse>& uses) {
  std::ranges::sort(uses, {}, [](const IterationUse& use) { return use.bytes.begin; });
  Frontier all;
  Frontier written;
  for (const IterationUse& use : uses) {
    if (!(use.writes ? all : written).isPassedBy(use)) return true;
    all.add(use);
    if (use.writes) written.add(use);
  }
  return false;
}

bool iterationsMeet(Evaluator& evaluator, std::span<const xmp_rt_access> accesses, Index iterations) {
  constexpr Index kFirstBatch = 1024;
  std::vector<IterationUse> uses;
  // Otherwise a full vector's end() would seem to lead into the next vector.
  evaluator.trustsEnds = true;
  for (Index iteration = 0, batchEnd = kFirstBatch; iteration < iterations && !evaluator.isUnbounded;
       ++iteration) {
    evaluator.run({iteration, iteration + 1});
    for (const xmp_rt_access& access : accesses)
      evaluator.forEachPiece(access, [&](const Piece& piece) {
        const IterationUse use{piece.bytes, iteration, access.kind != XMP_RT_LOADS};
        if (uses.empty() || uses.back().iteration != iteration || uses.back().bytes != use.bytes)
          return uses.push_back(use);
        uses.back().writes |= use.writes;
      });
    if (iteration < batchEnd) continue;
    if (anyMeet(uses)) return true;
    batchEnd *= 8;
  }
  return evaluator.isUnbounded || anyMeet(uses);
}

/// Whether an iteration loads, at one end of a range, what another stores at one end. The loop is sure to use
/// those elements, whatever it skips between them.
bool endsMeet(Evaluator& evaluator, std::span<const xmp_rt_access> accesses, Index iterations) {
  using End = std::pair<Index, Index>;  // An address, and an iteration.
  std::vector<End> stored;
  std::vector<End> loaded;
  evaluator.trustsEnds = true;
  for (Index iteration = 0; iteration < iterations && !evaluator.isUnbounded; ++iteration) {
    evaluator.run({iteration, iteration + 1});
    for (const xmp_rt_access& access : accesses)
      evaluator.forEachPiece(access, [&](const Piece& piece) {
        const bool isStore = access.kind == XMP_RT_STORES_ENDS;
        const Index last = piece.bytes.end - evaluator.numberAt(access.bytes).high;
        (isStore ? stored : loaded).emplace_back(piece.bytes.begin, iteration);
        // A store's last may lie past the end of a loop with a stride.
        if (!isStore && last > piece.bytes.begin) loaded.emplace_back(last, iteration);
      });
  }
  std::ranges::sort(stored);
  return std::ranges::any_of(loaded, [&](const End& load) {
    return std::ranges::any_of(std::ranges::equal_range(stored, load.first, {}, &End::first),
                               [&](const End& store) { return store.second != load.second; });
  });
}

/// Whether anything else touches what is reduced.
bool reducedAreTouched(Evaluator& evaluator, std::span<const xmp_rt_access> accesses, Index iterations) {
  std::vector<IterationUse> uses;
  evaluator.run({0, iterations});
  for (const xmp_rt_access& access : accesses)
    evaluator.forEachPiece(access, [&](const Piece& piece) {
      uses.push_back({piece.bytes, access.kind == XMP_RT_REDUCES ? 1 : 0, true});
    });
  return anyMeet(uses);
}

}  // namespace

bool haveConflict(Evaluator& evaluator, std::span<const xmp_rt_access> accesses, Index iterations) {
  if (isOfEnds(accesses.front())) return endsMeet(evaluator, accesses, iterations);
  const bool reduces = std::ranges::count(accesses, XMP_RT_REDUCES, &xmp_rt_access::kind) > 0;
  return (reduces ? reducedAreTouched : iterationsMeet)(evaluator, accesses, iterations);
}

}  // namespace xmp
