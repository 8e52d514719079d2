#pragma once

#include "abi.h"
#include "comm/node_set.h"
#include "layout/template.h"

struct xmp_rt_space : xmp::Template {
  bool isNodes = false;
};

namespace xmp {

/// The indices that a subscript other than a loop's selects. Stops the run if they are out of range.
Section sectionOf(const xmp_rt_site* site, const xmp_rt_reference& reference, int axis);

/// The nodes that a reference names, or, if it is null, the executing ones.
/// Stops the run if some of them are not executing.
const NodeSet& nodesOf(const xmp_rt_site* site, const xmp_rt_reference* reference);

}  // namespace xmp
