#pragma once

#include "comm/requests.h"
#include "memory/coherence.h"
#include "pgas/indirect/plan.h"

namespace xmp::indirect {

/// What a node finds of its plans. Its bits are combined with all the others' by `and`.
struct Ballot {
  enum Layouts : uint32_t { Changed = 1, Same = 2 };

  uint32_t fresh = 0;  ///< By plan: it can serve now.
  uint32_t alive = 0;  ///< It may ever serve again.
  uint32_t waits = 1;  ///< The node does not run ahead, on the first plan.
  uint32_t layouts = Same;

  bool keepsFirst() const { return (fresh & 1U) != 0; }
  /// Collective, as is the next, which only starts.
  void count(const NodeSet& nodes);
  void count(const NodeSet& nodes, Requests& requests);
};

/// The plans of one loop on some nodes, the most recently used first. Each of the nodes has as many. `memory`
/// is as for a Transfer.
class Plans {
 public:
  Ballot ballotFor(const Description& loop) const;
  /// Whether the first has served so often in a row that a node had best not wait for the count.
  bool isSteady() const { return streak_ >= patience_; }
  const std::shared_ptr<Plan>& first() const { return list_.front(); }

  /// Acts on the count: puts the plan for this run first, and drops those that are dead. That is `chosen`, if
  /// this node has run ahead on it, or else one that is fresh on all nodes, or else a new one.
  void follow(const Description& loop, Ballot count, std::shared_ptr<Plan> chosen, Coherence* memory);

 private:
  std::vector<std::shared_ptr<Plan>> list_;
  long streak_ = 0, patience_ = 2;
};

/// The memory of a plan's slot lists and hash tables.
std::vector<Interval> listsOf(const Description& loop, const Plan& plan);

}  // namespace xmp::indirect
