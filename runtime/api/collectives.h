#pragma once

#include "abi.h"
#include "comm/node_set.h"

namespace xmp {

/// Reduces a variable, with its locations, from wherever it is newest. This node must be among `nodes`.
void reduceAmong(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_reduction& reduction,
                 Index async = XMP_RT_ABSENT);

}  // namespace xmp
