#pragma once

#include "schedule/cpu/accumulators.h"
#include "schedule/cpu/varying.h"

namespace xmp::ir {

/// The expressions of a loop's body in SIMD lanes. Each method appends the statements that its result needs
/// to `out`. A `mask` is null where every lane runs; elsewhere some lane must, unless the code isHarmless().
class LaneValues {
 public:
  LaneValues(Kernel& kernel, Accumulators& accumulators, const Block& body, Variable* index, Expr laneCount);

  const Varying varying;
  bool isRare = false;  ///< The code seldom runs, so it had better be small.

  Expr value(const Expr& expr, const Expr& mask, Block& out);
  void store(const Expr& target, const Expr& lanes, const Expr& mask, Block& out);
  /// The varying variables but the index.
  const Variables& others() const { return others_; }
  /// The variable that stands for one of the body's: itself, unless it varies.
  Variable* widened(Variable* variable) const;
  /// Runs statements of the original loop, which `make` builds for a lane, once for each active lane.
  Stmt laneByLane(const Expr& mask, const std::function<Block(const Expr&)>& make);
  /// Appends what `make` builds for the lanes of `mask` in which `condition` holds, to run if there are any,
  /// or `always`.
  void under(const Expr& condition, const Expr& mask, bool always, Block& out,
             const std::function<Block(const Expr&)>& make);
  /// Whether its vector form is quick and cannot fault, even with no lane active.
  bool isHarmless(const Expr& expr) const;

 private:
  /// What a Ref names in each lane. A subscript is its offset, plus a lane of its `lanes` unless they are
  /// null.
  struct Elements {
    Expr reference;
    std::vector<Expr> offsets, lanes;

    Expr at(const Expr& lane) const;
  };

  bool isWholeVariable(const Expr& reference) const;
  bool hasCommonDivisor(const Node& division) const;
  bool isWide(const Expr& reference) const;
  Expr firstElement(const Expr& reference, const Expr& mask) const;
  bool isScattered(const Expr& expr) const;
  Expr zeroed(Type type, Block& out);
  Expr operation(const Expr& expr, const Expr& mask, Block& out);
  Expr load(const Expr& reference, const Expr& mask, Block& out);
  Expr gather(const Expr& reference, const Expr& mask, Block& out);
  Expr takeCommonTerms(Expr& subscript) const;
  Elements elementsOf(const Expr& reference, const Expr& mask, Block& out);
  Expr branch(const Expr& condition, const Expr& yes, const Expr& no, const Expr& mask, Block& out);

  Kernel& kernel_;
  Variable* index_;
  Expr laneCount_;
  Variables others_;
  Variables scattered_;
  std::map<const Variable*, Variable*> widened_;
  std::set<Op> exactFunctions_;
};

}  // namespace xmp::ir
