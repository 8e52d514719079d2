#pragma once

#include <deque>
#include <functional>

#include "general.h"
#include "memory/residency.h"
#include "plan/inspect/lattice.h"
#include "plan/inspect/nodes.h"

namespace xmp {

/// Follows a list or a tree for an Evaluator, at a few nanoseconds for each pointer. It keeps the small
/// blocks that the loop only reads, and gives every other pointer back.
class Walk {
 public:
  /// Is told of a pointer that a step has read, by its address.
  using Rest = std::function<void(int step, Index link)>;

  /// `needed` are the steps that the `accesses` depend on. The arguments must outlive it.
  Walk(std::span<const xmp_rt_step> steps, std::span<const int> needed,
       std::span<const xmp_rt_access> accesses, const Residency& residency, Nodes& nodes)
      : steps_(steps), needed_(needed), accesses_(accesses), residency_(residency), nodes_(nodes) {}

  /// `link` is the address of a pointer.
  void add(int step, Index link) { waiting_.emplace_back(step, link); }
  /// Follows those that have been added, and all that they lead to. False if there were none. `numbers` are
  /// by step, and must be the same in each call.
  bool follow(std::span<const Range> numbers, const Rest& rest);

 private:
  /// What the loop does with the pointers of one step.
  struct Uses {
    bool isKnown = false;
    bool isPlain = true;      ///< It only loads through them, and its pointers are aligned.
    bool mayPrecede = false;  ///< It may use only bytes before them.
    std::vector<std::pair<int, Lattice>> links;  ///< Where it finds further pointers, with their steps.
    WordSet seen;
  };

  void findUses(int step, std::span<const Range> numbers, Uses& uses) const;
  /// False if it is not for a walk to keep.
  bool visit(Uses& uses, Index pointer);

  std::span<const xmp_rt_step> steps_;
  std::span<const int> needed_;
  std::span<const xmp_rt_access> accesses_;
  const Residency& residency_;
  Nodes& nodes_;
  std::deque<Uses> uses_{steps_.size()};  ///< By step.
  std::vector<std::pair<int, Index>> waiting_;
  Interval home_;  ///< No device has any of it.
};

}  // namespace xmp
