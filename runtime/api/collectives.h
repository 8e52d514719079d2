#pragma once

#include "abi.h"
#include "comm/node_set.h"

namespace xmp {

/// Reduces a variable, with its locations, from wherever it is newest. This node must be among `nodes`.
void reduceAmong(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_reduction& reduction,
                 Index async = XMP_RT_ABSENT);
/// The same for an idempotent operator, where a node may also have assigned a value that the operator would
/// not give from the `initial` one. Such a value wins.
void reduceAssigned(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_reduction& reduction,
                    std::vector<char> initial);

}  // namespace xmp
