#pragma once

#include "comm/node_set.h"
#include "layout/indirect/ghosts.h"

namespace xmp {

/// Collective. Sends a list to each of some nodes, which do not know that it is coming, and returns those
/// that have come. Apart from two barriers, its cost follows the lists and not the nodes.
ListsByPeer exchangeLists(const NodeSet& nodes, const ListsByPeer& outgoing);

}  // namespace xmp
