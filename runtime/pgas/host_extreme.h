#pragma once

#include "pgas/collectives.h"

namespace xmp {

/// As an OrderedExtreme, for a scalar that host code updates. Each node has kept its own iterations in order,
/// so it remains to drop the nodes before the last that met a NaN.
class HostExtreme {
 public:
  /// Clears the variable. `place` orders this node's iterations among the others', and is absent if they
  /// interleave.
  HostExtreme(const xmp_rt_reduction& reduction, std::optional<Index> place);

  /// Collective. Gives the variable its serial result.
  void reduce(const xmp_rt_site* site, Collectives& collectives, const NodeSet& nodes) const;

  bool hasMetNan = false;

 private:
  xmp_rt_reduction reduction_;
  std::optional<Index> place_;
  long double initial_;
};

}  // namespace xmp
