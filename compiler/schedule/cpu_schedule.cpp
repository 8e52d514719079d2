#include <fmt/format.h>

#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/reduction_ops.h"
#include "schedule/cost.h"
#include "schedule/cpu_tiles.h"
#include "schedule/lanes.h"
#include "schedule/schedule.h"

namespace xmp::ir {
namespace {

constexpr long kWidestVectorBytes = 64;
constexpr double kLeastSpeedup = 1.3;

/// Copies of a large body would fill the registers, and be slow to compile.
bool isWorthCopying(const Block& body) {
  constexpr int kMostStatements = 32;
  int statements = 0;
  forEachStmt(body,
              [&](const Stmt& statement) { statements += statement.kind == Stmt::Kind::Declare ? 0 : 1; });
  return statements <= kMostStatements;
}

/// The widest real type, or else the widest type in memory.
long laneBytesOf(const Block& body) {
  long real = 0;
  long stored = 4;
  forEachNode(body, [&](const Expr& expr) {
    if (expr->type.isReal()) real = std::max(real, expr->type.bytes());
    if (expr->variable != nullptr && expr->variable->role == Role::Memory)
      stored = std::max(stored, expr->type.bytes());
  });
  return real > 0 ? std::min(real, 8L) : stored;
}

/// Whether a loop that uses no memory decides from its last results whether to go on.
bool waitsForItself(const Block& body) {
  bool waits = false;
  forEachStmt(body, [&](const Stmt& each) {
    waits |= each.kind == Stmt::Kind::While && accessesOf(only(each)).empty() && !hasLoop(each.body);
  });
  return waits;
}

/// Makes the loop that sweeps memory in order the innermost of a rectangular nest.
void moveContiguousInward(const std::vector<Stmt*>& nest) {
  if (!std::ranges::all_of(nest, [](const Stmt* loop) { return hasInvariantBounds(*loop); })) return;
  Stmt& last = *nest.back();
  Stmt& best = **mostContiguous(nest);
  if (&best == &last || hasLoop(last.body)) return;
  std::swap(best.variable, last.variable);
  for (size_t number = 0; number < best.expressions().size(); ++number)
    std::swap(*best.expressions()[number], *last.expressions()[number]);
}

class CpuScheduler {
 public:
  explicit CpuScheduler(Kernel& kernel)
      : kernel_(kernel), accumulators_(kernel), strips_(kernel, accumulators_), body_(kernel.body) {}

  CpuSchedule run() {
    CpuSchedule schedule{{clearPartials(), "Iterations run as written."}, laneBytesOf(body_)};
    if (kernel_.mayOverlap || !tile(schedule)) vectorise(schedule);
    append(schedule.body, accumulators_.around(std::move(body_), totals_, strips_.lanes));
    return schedule;
  }

 private:
  /// A loop that runs in lanes.
  struct Choice {
    const Variable* index = nullptr;
    int vectors = 1;
    bool waits = false;
  };

  /// Array reductions work in their Partials; scalar ones get accumulators.
  Block clearPartials() {
    Block clearing;
    const std::vector<Variable*> partials = kernel_.withRole(Role::Partial);
    auto partial = partials.begin();
    for (Variable* reduction : kernel_.withRole(Role::Reduction)) {
      Variable* element = kernel_.add({"element", kIndex, Role::Index});
      clearing.push_back(forLoop(element, index(0), elementCount(*reduction), index(1),
                                 {assign(ref(*partial, {ref(element)}), identityOf(*reduction))}));
      Variable* home = *partial++;
      if (reduction->dimensions.empty()) {
        totals_[reduction] = ref(home, {index(0)});
        home = kernel_.add({reduction->name, reduction->type});
        accumulators_.add(home, reduction);
      }
      rewrite(body_, renaming({{reduction, home}}));
    }
    return clearing;
  }

  bool tile(CpuSchedule& schedule) {
    const std::vector<Stmt*> nest = nestOf(body_);
    if (nest.size() < 2 || !allowsLockstep(body_)) return false;
    const auto contraction = findContraction(kernel_, *nest[nest.size() - 2], *nest.back());
    if (!contraction) return false;
    schedule.summary = fmt::format(
        "Register tiles of '{}' by '{}' in SIMD lanes, in cache blocks, with {} operands packed.",
        contraction->rows.variable->name, contraction->columns.variable->name,
        contraction->byRow.size() + contraction->byColumn.size());
    schedule.laneBytes = laneBytesOf(contraction->sweep.loop.body);
    if (nest.size() == 2) schedule.grain = kTileRows;
    (nest.size() > 2 ? nest[nest.size() - 3]->body : body_) = inCpuTiles(kernel_, strips_, *contraction);
    return true;
  }

  void vectorise(CpuSchedule& schedule) {
 if (!kernel_.mayOverlap) moveContiguousInward(nestOf(body_));
    std::vector<Choice> choices;
    const Variable* outermost = kernel_.body.front().variable;
    body_ = tuned(body_, choices);
    if (choices.empty()) return;
    // A second vector runs while the first waits.
    if (choices.size() == 1 && choices.front().waits) schedule.laneBytes /= 2;
    std::vector<std::string> names;
    for (const auto& [index, vectors, waits] : choices) {
      names.push_back("'" + index->name + "'");
      if (index == outermost) schedule.grain = vectors * kWidestVectorBytes / schedule.laneBytes;
    }
    schedule.summary = fmt::format("Iterations over {} run in SIMD lanes.", fmt::join(names, " and "));
  }

  /// Puts the independent loops in lanes where that pays. Loops outside such a one keep their order, and loops
  /// inside it run in lockstep.
  Block tuned(const Block& block, std::vector<Choice>& choices) {
    Block out;
    for (const Stmt& written : block) {
      const size_t earlier = choices.size();
      Stmt each = written;
      each.body = tuned(written.body, choices);
      each.otherwise = tuned(written.otherwise, choices);
      if (written.independent && constantOf(written.step) == 1 && allowsLockstep(written.body)) {
        const Block vector = strips_.vectorOf(written);
        const long carried = carriedValues(written.body);
        const bool hidesLatency = (carried == 1 || carried == 2) && isWorthCopying(vector);
        const int vectors = hidesLatency ? static_cast<int>(4 / carried) : 1;
        Block strips = strips_.of(written, vector, vectors);
        if (kLeastSpeedup * estimateCost(strips) < estimateCost(only(each))) {
          choices.resize(earlier);
          choices.push_back({written.variable, vectors, waitsForItself(written.body) && isWorthCopying(written.body)});
          append(out, std::move(strips));
          continue;
        }
      }
      out.push_back(std::move(each));
    }
    return out;
  }

  Kernel& kernel_;
  Accumulators accumulators_;
  Strips strips_;
  Block body_;
  std::map<const Variable*, Expr> totals_;
};

}  // namespace

CpuSchedule scheduleCpu(Kernel& kernel) { return CpuScheduler(kernel).run(); }

}  // namespace xmp::ir
