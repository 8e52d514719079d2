#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/reductions.h"
#include "passes/passes.h"
#include "schedule/cost.h"
#include "schedule/cpu/columns.h"
#include "schedule/cpu/distribution.h"
#include "schedule/cpu/fission.h"
#include "schedule/cpu/flat_loops.h"
#include "schedule/cpu/inner_loops.h"
#include "schedule/cpu/interior.h"
#include "schedule/cpu/lanes.h"
#include "schedule/cpu/local_arrays.h"
#include "schedule/cpu/loop_order.h"
#include "schedule/cpu/pivots.h"
#include "schedule/cpu/race.h"
#include "schedule/cpu/serial_sums.h"
#include "schedule/cpu/streams.h"
#include "schedule/cpu/substitution.h"
#include "schedule/cpu/tiles.h"
#include "schedule/cpu/varying.h"
#include "schedule/dispatch.h"
#include "schedule/schedule.h"

namespace xmp::ir {
namespace {

constexpr long kWidestVectorBytes = 64;
constexpr double kLeastSpeedup = 1.3;
/// The same where lanes would also hide a wait, and a race can tell.
constexpr double kLeastPromise = 0.4;
/// A lighter body runs two vectors at a time, or counting would show.
constexpr double kMostPairedCost = 24;
/// The next compiler turns a shorter loop in lanes into straight code, if its edges are constants.
constexpr long kLeastLongLoop = 16;
constexpr double kLeastSplitGain = 1.15;
constexpr long kMostSplitNodes = 1200;
/// A stencil's rows run this many at a time, if neighbouring ones have enough reads in common.
constexpr int kStencilRows = 4;
constexpr long kFewestSharedReads = 8;
constexpr long kMostSharedReads = 128;

/// Skips the code that hardly ever runs.
void forEachUsualStmt(const Block& block, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& each : block) {
    if (each.isRare()) continue;
    visit(each);
    forEachUsualStmt(each.body, visit);
    forEachUsualStmt(each.otherwise, visit);
  }
}

/// Copies of a large body would fill the registers, and be slow to compile.
bool isWorthCopying(const Block& body) {
  constexpr int kMostStatements = 32;
  int statements = 0;
  forEachUsualStmt(
      body, [&](const Stmt& statement) { statements += statement.kind == Stmt::Kind::Declare ? 0 : 1; });
  return statements <= kMostStatements;
}

int depthOfChoices(const Block& block) {
  int depth = 0;
  for (const Stmt& each : block)
    depth = std::max(depth, std::max(depthOfChoices(each.body), depthOfChoices(each.otherwise)) +
                                (each.kind == Stmt::Kind::If ? 1 : 0));
  return depth;
}

/// The next compiler's time grows faster than a body in lanes, and each choice within a choice idles more
/// lanes.
bool isWorthLanes(const Block& body) {
  constexpr long kMostNodes = 3000;
  constexpr int kDeepestChoice = 16;
  return sizeOf(body) <= kMostNodes && depthOfChoices(body) <= kDeepestChoice;
}

/// The size of the reals that most operations work on, or else of the widest type in memory.
long laneBytesOf(const Block& body) {
  long floats = 0;
  long doubles = 0;
  long stored = 4;
  forEachNode(body, [&](const Expr& expr) {
    if (expr->type.isReal() && expr->kind != Kind::Constant) ++(expr->type.bytes() == 4 ? floats : doubles);
    if (expr->variable != nullptr && expr->variable->role == Role::Memory)
      stored = std::max(stored, std::min(expr->type.bytes(), 8L));
  });
  if (floats + doubles == 0) return stored;
  return floats > doubles ? 4 : 8;
}

/// Lets the next compiler find the loads that the iterations of small inner loops have in common.
void unrollInnerLoops(Block& vector) {
  forEachBlock(vector, [](Block& block) {
    for (Stmt& each : block)
      if (constantTrips(each)) each.unrolling = Stmt::Unrolling::Whole;
  });
}

/// Whether a loop that uses no memory decides from its last results whether to go on.
bool waitsForItself(const Block& body) {
  bool waits = false;
  forEachStmt(body, [&](const Stmt& each) {
    waits |= each.kind == Stmt::Kind::While && accessesOf(only(each)).empty() && !hasLoop(each.body);
  });
  return waits;
}

/// Whether straight code waits for divisions or roots, and is small enough that two vectors fit in the
/// registers.
bool waitsForDivisions(const Stmt& loop) {
  constexpr long kMostNodes = 300, kMostGathers = 4;
  const Block& body = loop.body;
  const Variables changing = changedBy(body);
  const long gathers = std::ranges::count_if(
      accessesOf(body), [&](const Access& each) { return !isContiguous(each.ref, loop.variable, changing); });
  bool divides = false;
  bool calls = false;
  forEachNode(body, [&](const Expr& expr) {
    divides |= expr->type.isReal() && expr->is(Op::Div, Op::Sqrt);
    calls |= expr->kind == Kind::Math && infoOf(expr->op).lanes != InLanes::Builtin;
  });
  return divides && !calls && !hasLoop(body) && isWorthCopying(body) && sizeOf(body) <= kMostNodes &&
         gathers <= kMostGathers;
}

/// Whether an inner loop that must keep its order stores reals, so that it is likely to wait for each in
/// turn. The estimate knows nothing of that.
bool hasRecurrence(const Block& body) {
  bool has = false;
  forEachStmt(body, [&](const Stmt& each) {
    has |= each.kind == Stmt::Kind::For && !each.independent && !constantTrips(each) && !hasLoop(each.body) &&
           std::ranges::any_of(accessesOf(each.body), [&](const Access& access) {
             return access.written && access.ref->type.isReal() && dependsOn(access.ref, {each.variable});
           });
  });
  return has;
}

/// Lanes call other functions of <math.h>, and do not fuse a product that is the same for all of them.
bool roundsAlikeInLanes(const Stmt& loop) {
  const Varying varying(loop.body, loop.variable);
  bool isAlike = true;
  forEachNode(loop.body, [&](const Expr& expr) {
    const auto isCommonProduct = [&](const Expr& term) {
      return term->is(Op::Mul, Op::Neg) && !varying(term);
    };
    isAlike &= (expr->kind != Kind::Math || infoOf(expr->op).lanes == InLanes::Builtin) &&
               !(expr->type.isReal() && expr->is(Op::Add, Op::Sub, Op::Neg) && varying(expr) &&
                 std::ranges::any_of(expr->operands, isCommonProduct));
  });
  return isAlike;
}

class CpuScheduler {
 public:
  explicit CpuScheduler(Kernel& kernel)
      : kernel_(kernel), accumulators_(kernel), strips_(kernel, accumulators_), body_(kernel.body) {}

  CpuSchedule run(bool isRare) {
    CpuSchedule schedule{{clearPartials(), "Iterations run as written."}, laneBytesOf(body_)};
    markInnerLoops(body_);
    // Each stolen piece would pack a tile's operands again.
    if (!isRare && kernel_.tasks.empty() && (kernel_.mayOverlap || kernel_.steals() || !tile(schedule)))
      vectorise(schedule);
    markIntegerSums(body_);
    if (kernel_.steals()) {
      body_ = inDispatchLoop(kernel_, std::move(body_));
      schedule.summary = describeStealing(kernel_) + (choices_.empty() ? "" : " " + schedule.summary);
    }
    append(schedule.body, accumulators_.around(std::move(body_), totals_, strips_.lanes));
    return schedule;
  }

 private:
  /// A loop that runs in lanes.
  struct Choice {
    const Variable* index = nullptr;
    StripShape shape;
    bool waits = false;
    const Variable* row = nullptr;  ///< The index of the shape's rows.
    bool isDoubtful = false;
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

  /// Replaces a block that is one nest by tiles, if its last two loops are a contraction.
  bool tileNest(Block& block, CpuSchedule& schedule) {
    const std::vector<Stmt*> nest = nestOf(block);
    if (nest.size() < 2) return false;
    const auto contraction = findContraction(kernel_, *nest[nest.size() - 2], *nest.back());
    if (!contraction) return false;
    const bool isTriangular =
        contraction->followsRow(contraction->columns) || contraction->followsRow(contraction->sweep.loop);
    schedule.summary = fmt::format(
        "Register tiles of '{}' by '{}' in SIMD lanes, in cache blocks{}, with {} operands packed.",
        contraction->rows.variable->name, contraction->columns.variable->name,
        isTriangular ? " of a triangle" : "", contraction->byRow.size() + contraction->byColumn.size());
    schedule.laneBytes = laneBytesOf(contraction->sweep.loop.body);
    schedule.isTiled = true;
    if (nest[nest.size() - 2]->variable == kernel_.sharedIndex()) schedule.grain = kTileRows;
    auto [preparation, loops] = inCpuTiles(kernel_, strips_, *contraction);
    if (nest.size() == 2) {
      block = std::move(preparation);
      append(block, std::move(loops));
      return true;
    }
    // A batch of products makes room once.
    const bool isAlike = hasInvariantBounds(contraction->rows) && hasInvariantBounds(contraction->columns) &&
                         hasInvariantBounds(contraction->sweep.loop);
    Block& inner = nest[nest.size() - 3]->body = std::move(loops);
    Block& prepared = isAlike ? block : inner;
    prepared.insert(prepared.begin(), preparation.begin(), preparation.end());
    return true;
  }

  bool tile(CpuSchedule& schedule) {
    if (!allowsLockstep(body_) || !isWorthLanes(body_)) return false;
    if (tileNest(body_, schedule)) return true;
    const std::vector<Stmt*> nest = nestOf(body_);
    if (nest.empty() || constantOf(nest.back()->step) != 1) return false;
    const auto tilePart = [&](Block& part) { return tileNest(part, schedule); };
    Block parts = distributed(kernel_, *nest.back(), tilePart);
    if (parts.empty()) {
      parts = inBlockedSubstitution(kernel_, *nest.back(), tilePart,
                                    [&](const Block& part) { return tuned(part); });
      if (parts.empty()) return false;
    } else {
      // A part that is not tiled is still an independent loop.
      Block& group = parts.back().body;
      for (Stmt& each : std::exchange(group, {}))
        append(group, each.independent ? tuned({each}) : Block{each});
    }
    (nest.size() > 1 ? nest[nest.size() - 2]->body : body_) = std::move(parts);
    return true;
  }

  void vectorise(CpuSchedule& schedule) {
    if (!kernel_.mayOverlap) {
      orderForCache(kernel_, body_);
      splitAtPivots(kernel_, body_);
    }
    if (isPreferredForm()) {
      collapse(kernel_, body_);
      unflattenIfCheaper();
    }
    const Block written = std::exchange(body_, tuned(body_));
    if (choices_.empty()) return void(body_ = withSumsUnfused(kernel_, std::move(body_)));
    // A second vector runs while the first waits.
    if (choices_.size() == 1 && choices_.front().waits) schedule.laneBytes /= 2;
    std::vector<std::string> names;
    for (const auto& [index, shape, waits, row, isDoubtful] : choices_) {
      if (const std::string name = "'" + index->name + "'"; std::ranges::count(names, name) == 0)
        names.push_back(name);
      if (index == kernel_.sharedIndex())
        schedule.grain = shape.vectors * kWidestVectorBytes / schedule.laneBytes;
    }
    const int height = choices_.front().shape.height;
    if (height > 1 && choices_.front().row == kernel_.sharedIndex()) schedule.grain = height;
    schedule.summary = fmt::format("Iterations over {} run in SIMD lanes{}.", fmt::join(names, " and "),
                                   height > 1 ? fmt::format(", {} rows at a time", height) : "");
    if (std::ranges::any_of(choices_, &Choice::isDoubtful) && mayRace()) {
      // Both forms must round alike.
      const Block unfused = withSumsUnfused(kernel_, written);
      if (sizeOf(unfused) != sizeOf(written)) body_ = tuned(unfused);
      isCautious_ = schedule.races = true;
      body_ = racing(kernel_, std::move(body_), tuned(unfused));
      schedule.summary += " The plain loops run instead where they turn out to be faster.";
    }
  }

  /// Rows may be too short to fill the lanes, so they must gain much.
  void unflattenIfCheaper() {
    constexpr double kLeastGain = 1.5;
    Block rows = body_;
    const Stmt* row = unflatten(kernel_, rows);
    if (row != nullptr &&
        (!isWorthLanes(row->body) || !allowsLockstep(row->body) ||
         kLeastGain * estimateCost(strips_.vectorOf(*row)) < estimateCost(strips_.vectorOf(body_.front()))))
      body_ = std::move(rows);
  }

  bool mayRace() const {
    bool has = false;
    forEachStmt(kernel_.body, [&](const Stmt& each) {
      has |= each.kind == Stmt::Kind::For && each.variable == kernel_.sharedIndex() &&
             constantOf(each.step) == 1;
    });
    return has && !kernel_.steals();
  }

  /// A kernel with inner loops has another form for arrays that do not overlap.
  bool isPreferredForm() const { return !kernel_.mayOverlap || !hasLoop(kernel_.body.front().body); }

  static bool hasStencilRows(const Stmt& loop, const Stmt* around) {
    if (around == nullptr || !around->independent || around->body.size() != 1 ||
        constantOf(around->step) != 1 || dependsOn(loop.from, {around->variable}) ||
        dependsOn(loop.to, {around->variable}))
      return false;
    bool isStraight = true;
    forEachUsualStmt(loop.body, [&](const Stmt& each) {
      isStraight &=
          each.kind == Stmt::Kind::Declare || each.kind == Stmt::Kind::Assign || constantTrips(each);
    });
    for (const Access& access : accessesOf(loop.body))
      isStraight &= isContiguous(access.ref, loop.variable) || !dependsOn(access.ref, {loop.variable});
    const long shared = readsSharedByRows(loop, around->variable);
    return isStraight && shared >= kFewestSharedReads && shared <= kMostSharedReads &&
           estimateCost(loop.body) < 8 * kMostSharedReads;
  }

  /// The loop in lanes, or the loop `around` it if the choice's shape has rows. Empty if that does not pay.
  Block inStrips(const Stmt& loop, const Stmt* around, double otherwise, Choice& choice) {
    Block vector = strips_.vectorOf(loop);
    choice.isDoubtful = isDoubtful(vector);
    const bool isPromising = choice.isDoubtful && !kernel_.mayOverlap && isWorthCopying(loop.body) &&
                             hasRecurrence(loop.body) && mayRace();
    if ((isPromising ? kLeastPromise : kLeastSpeedup) * estimateCost(strips_.of(loop, vector)) >= otherwise)
      return {};
    if (choice.isDoubtful && isCautious_) return {};
    StripShape& shape = choice.shape;
    const bool isSmall = isWorthCopying(vector) && !kernel_.mayOverlap;
    const long carried = carriedValues(loop.body);
    const bool isShort = constantTrips(loop).value_or(kLeastLongLoop) < kLeastLongLoop;
    if (isSmall && !isShort && hasStencilRows(loop, around)) {
      shape = {1, around, kStencilRows};
      choice.row = around->variable;
      unrollInnerLoops(vector);
    } else if (isSmall && (carried == 1 || carried == 2)) {
      shape.vectors = static_cast<int>(4 / carried);
    } else if (!isShort && !hasLoop(vector) && estimateCost(vector) <= kMostPairedCost && isPreferredForm()) {
      shape.vectors = 2;
      shape.shuffles = true;
    } else if (!isShort && !kernel_.mayOverlap && waitsForDivisions(loop)) {
      shape.vectors = 2;
    }
    shape.prefetches = !isShort;
    shape.hasPlainEdges = !hasLoop(vector) && isWorthCopying(vector) && roundsAlikeInLanes(loop);
    shape.mayRepeat = isSmall && !isShort && isIdempotent(loop.body);
    // Which lane a sum's term joins must not depend on an address.
    const bool sumsReals = std::ranges::any_of(kernel_.withRole(Role::Reduction),
                                               [](const Variable* each) { return each->type.isReal(); });
    if (!sumsReals && !isShort && (carried == 0 || shape.rows != nullptr))
      shape.alignedWith = mainStreamOf(loop);

    choice.waits = waitsForItself(loop.body) && isWorthCopying(loop.body);
    return strips_.of(loop, vector, shape);
  }

  /// The same, with the ends of the loop apart if they make its interior dear.
  Block inSplitStrips(const Stmt& loop, const Stmt* around, double otherwise, Choice& choice) {
    std::optional<Stmt> interior = kernel_.wraps || !isPreferredForm() || sizeOf(loop.body) > kMostSplitNodes
                                       ? std::nullopt
                                       : interiorOf(loop);
    if (interior) rebaseWindowsIn(kernel_, interior->body);
    if (!interior ||
        kLeastSplitGain * estimateCost(strips_.vectorOf(*interior)) > estimateCost(strips_.vectorOf(loop)))
      return inStrips(loop, around, otherwise, choice);
    Block strips = inStrips(*interior, nullptr, otherwise, choice);
    if (!strips.empty())
      strips.push_back(strips_.around(loop, *interior, !hasLoop(loop.body) && roundsAlikeInLanes(loop)));
    return strips;
  }

  /// Puts the independent loops in lanes where that pays. Loops outside such a one keep their order, and
  /// loops inside it run in lockstep.
  Block tuned(const Block& block, const Stmt* around = nullptr) {
    Block out;
    for (const Stmt& written : block) {
      if (const Block sunk = kernel_.mayOverlap ? Block() : withColumnsInside(kernel_, written);
          !sunk.empty()) {
        append(out, tuned(sunk));
        continue;
      }
      const size_t earlier = choices_.size();
      Block best{written};
      Block body =
          tuned(kernel_.mayOverlap ? written.body : withArraysInMemory(kernel_, written.body), &written);
      if (choices_.size() > earlier && choices_.back().shape.rows == &written) {
        append(out, std::move(body));
        continue;
      }
      best.front().body = std::move(body);
      best.front().otherwise = tuned(written.otherwise);
      if (written.independent && constantOf(written.step) == 1 && isWorthLanes(written.body) &&
          allowsLockstep(written.body)) {
        Choice choice{written.variable, {}};
        if (Block strips = inSplitStrips(written, around, estimateCost(best), choice); !strips.empty()) {
          choices_.resize(earlier);
          choices_.push_back(choice);
          best = std::move(strips);
        }
      }
      splitIfCheaper(written, earlier, best);
      append(out, std::move(best));
    }
    return out;
  }

  /// `best` is the loop as tuned so far, by the choices from `earlier` on.
  void splitIfCheaper(const Stmt& loop, size_t earlier, Block& best) {
    Block parts = kernel_.mayOverlap ? Block() : withTermsApart(kernel_, loop);
    if (parts.empty()) return;
    Block& stretch = parts.back().body;
    const Stmt terms = std::move(stretch.front());
    if (!isWorthLanes(terms.body) || !allowsLockstep(terms.body)) return;
    Choice choice{loop.variable, {}};
    const Block strips = inStrips(terms, nullptr, estimateCost(only(terms)), choice);
    stretch.insert(stretch.erase(stretch.begin()), strips.begin(), strips.end());
    if (strips.empty() || kLeastSpeedup * estimateCost(parts) >= estimateCost(best)) return;
    choices_.resize(earlier);
    choices_.push_back(choice);
    best = std::move(parts);
  }

  Kernel& kernel_;
  Accumulators accumulators_;
  Strips strips_;
  Block body_;
  std::map<const Variable*, Expr> totals_;

  std::vector<Choice> choices_;
  bool isCautious_ = false;  ///< It makes no doubtful choice.
};

}  // namespace

CpuSchedule scheduleCpu(Kernel& kernel, bool isRare) { return CpuScheduler(kernel).run(isRare); }

}  // namespace xmp::ir
