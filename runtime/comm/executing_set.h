#pragma once

#include <atomic>

#include "comm/node_set.h"
#include "layout/template.h"

namespace xmp {

/// The nodes that run the current statement, as enclosing tasks and loops narrow them.
class ExecutingSet {
 public:
  const NodeSet& nodes();
  /// As nodes(), but narrowed by tasks alone: what the library's node numbers refer to. Any thread may ask.
  const NodeSet& taskNodes() const;

  void enterTask(const NodeSet& nodes);
  /// An iteration is run by the nodes that share this one's coordinates on the grid axes in the mask.
  /// `grid` must live until leave(). If it is null, all run every iteration.
  void enterLoop(const Grid* grid, unsigned gridAxes);
  void leave();

 private:
  struct Frame {
    const NodeSet* nodes = nullptr;  ///< A loop's is worked out when first needed.
    const Grid* grid = nullptr;
    unsigned gridAxes = 0;
    std::optional<const NodeSet*> outerTask{};  ///< Set if this is a task.
  };
  std::vector<Frame> frames_;
  std::atomic<const NodeSet*> task_ = nullptr;
};

/// The members of `nodes` that share this node's coordinates on the grid axes in the mask. Those outside the
/// grid count only as `guests` of the members that serve them.
const NodeSet& inLineWithThisNode(const NodeSet& nodes, const Grid& grid, unsigned gridAxes,
                                  bool guests = false);

}  // namespace xmp
