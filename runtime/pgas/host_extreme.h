#pragma once

#include "pgas/collectives.h"

namespace xmp {

/// As an OrderedExtreme, for a variable that host code updates. Each node has kept its own iterations in
/// order, so it remains to drop the nodes before the last that met a NaN.
class HostExtreme {
 public:
  /// Clears the variable. `place` orders this node's iterations among the others', and is absent if they
  /// interleave. `doubts` are those of extremes.h.
  HostExtreme(const xmp_rt_reduction& reduction, std::optional<Index> place, int doubts);

  /// An array's element has been a NaN. At address 0, those that are NaNs now.
  void noteNanAt(Index address);
  /// Collective. Gives the variable its serial result.
  void reduce(const xmp_rt_site* site, Collectives& collectives, const NodeSet& nodes) const;

  bool hasMetNan = false;  ///< For a scalar.

 private:
  xmp_rt_reduction reduction_;
  std::optional<Index> place_;
  bool mayKeep_, mayHide_;
  bool wasInvalid_ = false;  ///< The floating-point flag, before the loop.
  long double identity_;
  std::vector<long double> initial_;
  std::vector<bool> metNan_;
};

}  // namespace xmp
