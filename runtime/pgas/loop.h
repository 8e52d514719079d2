#pragma once

#include "pgas/collectives.h"
#include "pgas/host_extreme.h"
#include "pgas/last_writers.h"
#include "pgas/ordered_extreme.h"

namespace xmp {

/// A `loop` directive under way: which iterations this node runs, and what the nodes must combine at its end.
struct Loop {
  /// Sets the windows from an `on` clause. Returns a mask of the grid axes that divide the iterations.
  unsigned place(const xmp_rt_reference& reference);
  /// Makes the reduction variables hold this node's part alone.
  void startReductions(Coherence& memory);
  /// As xmp_rt_loop_may_assign, xmp_rt_loop_reshape and xmp_rt_loop_next.
  void mayAssign(int reduction);
  void reshape(int kind, std::span<const xmp_rt_widening> axes);
  bool advance();
  /// Collective. Gives all nodes the reductions' results, and the watched variables' last values.
  void finish(Coherence& memory, Collectives& collectives);

  const xmp_rt_site* site = nullptr;
  xmp_rt_reference on{};
  const NodeSet* executing = nullptr;
  bool isOnMainThread = true;
  std::span<const xmp_rt_reduction> reductions{};
  std::array<xmp_rt_window, XMP_RT_MAX_RANK> windows{};
  std::vector<std::vector<char>> initial{};    ///< Each reduction's value before the loop, if that is needed.
  std::map<size_t, OrderedExtreme> ordered{};  ///< By reduction, as is the next.
  std::map<size_t, HostExtreme> forgetful{};
  std::optional<LastWriters> lastWriters{};
  std::vector<xmp_rt_widening> reshaped{};
  std::vector<Box> boxes{};  ///< Over the reshaped axes. Their number differs from node to node.
  size_t nextBox = 0;
  Index async = XMP_RT_ABSENT;  ///< What to wait for after the first box.
};

/// Ends the job: no executing node owns this value of a loop's index.
[[noreturn]] void refuseUnowned(const xmp_rt_site* site, Index index);

}  // namespace xmp
