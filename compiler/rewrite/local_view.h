#pragma once

#include "host/editor.h"
#include "host/values.h"
#include "sema/constructs.h"

namespace xmp {

/// Declares coarrays, or puts them on a node array.
host::Code coarrayCodeOf(const Construct& construct, const construct::Coarrays& coarrays,
                         host::Editor& editor);
host::Code codeOf(const Placed& placed, const construct::Lock& lock);

/// Throws UserError if the call finds an image from a cosubscript that is not an integer.
void checkCosubscripts(const clang::CallExpr* call);

/// Has a node that exits early tell those that may wait for it.
inline void declareSignals(host::Editor& editor) {
  editor.printer.addToPrologue(host::declare(RT(xmp_rt_has_signals), 1, host::kConstant));
}

}  // namespace xmp
