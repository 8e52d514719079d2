#pragma once

#include "memory/inspected.h"
#include "pgas/indirect/inspector.h"
#include "pgas/indirect/plans.h"
#include "pgas/indirect/transfer.h"

namespace xmp::indirect {

/// One run of an indirect loop on this node. Its methods come in the order of include/xmpdev/indirect.h.
class Run : public InspectedLoop {
 public:
  /// `memory` is as for a Transfer. Its gate must be held, except by the inspector's own calls.
  Run(Description described, Plans& plans, Coherence* memory)
      : loop(std::move(described)), plans_(plans), memory_(memory) {}
  Run(Run&&) = delete;
  ~Run() override;

  /// Collective. Finds a plan that every node can still use, or else starts a new one, and returns true.
  /// If the last is steady, and still fresh here, this node runs ahead on it, and hears the others in
  /// settle().
  bool choosePlan(bool mayKeep);
  Inspector& beginInspecting(int readings);
  Inspector& inspector() { return inspector_.value(); }
  /// As xmp_rt_indirect_record.
  Index recordOf(int use, const Index* subscripts);
  void endPass(Index iterations);
  void start();
  /// As xmp_rt_indirect_head_start.
  Index headStart() const;
  void end();

  Plan& plan() const { return *plan_; }
  Index recordsOf(int array) const { return transfer_.value().addressesOfSlots(array).begin; }

  std::optional<xmp_rt_memory> objectOf(const xmp_rt_memory& pointer) const override;
  std::optional<std::vector<Interval>> reachOf(Index pointer, Interval iterations, Index count) override;
  std::optional<Selection> selectionOf(Index pointer, Interval iterations, Index count) override;
  bool isAwaited() const override { return transfer_ && transfer_->isFetching(kAnywhere); }
  std::vector<Interval> awaiting(Index count) const override;
  void await(Interval bytes) override;
  void settle() override;

  Description loop;

 private:
  void watchIndices();
  bool knowsIterations(Index count) const { return loop.isExhaustive && count == plan_->iterationCount; }
  /// A search that fails leads to slot 0, whatever the share.
  bool knowsReach(Index count) const { return knowsIterations(count) && !plan_->lacksRecords; }

  Plans& plans_;
  Coherence* memory_;
  std::shared_ptr<Plan> plan_;
  Ballot ballot_;
  Requests counting_;
  std::optional<Inspector> inspector_;
  std::optional<Transfer> transfer_;
  std::vector<Interval> objects_;  ///< The arrays' slots, then the lists and tables.
  std::vector<char> zeros_;
  InspectedLoop* outer_ = nullptr;
  bool mayKeep_ = false, hasStarted_ = false, isAhead_ = false;
};

}  // namespace xmp::indirect
