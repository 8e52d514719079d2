#pragma once

#include "comm/node_set.h"

namespace xmp {

/// The nodes that run the innermost loop with `on`.
const NodeSet& nodesOfLoop();
/// Whether it runs as a series of boxes, whose number differs from node to node.
bool isLoopReshaped();

}  // namespace xmp
