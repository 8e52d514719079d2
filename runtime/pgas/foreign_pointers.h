#pragma once

#include "abi.h"
#include "base/interval.h"

/// Pointers that a loop leaves on one node, and that the others need. A null pointer, or one into the static
/// data or the code of the loop's own program or library, has a counterpart on each node. No other has.
namespace xmp {

/// A number that means the same on every node. `loop` is a static variable of the loop's file.
Index exportPointer(Index pointer, const xmp_rt_site* loop);
/// Its counterpart here. If there is none, an address whose use ends the job, with a message that names the
/// loop and the variable.
Index importPointer(Index exported, const xmp_rt_site* loop, const xmp_rt_label* variable);

}  // namespace xmp
