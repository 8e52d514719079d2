#pragma once

#include "frontend/respelling.h"
#include "support/host_view.h"

namespace xmp {

/// Rewrites each `#if` of the user's in which Clang has taken another branch than the host compiler, as it
/// may over `__has_builtin` or a library's macro. Lines keep their numbers. Returns whether `overlay`
/// changed.
bool followHostBranches(clang::Preprocessor& preprocessor, const Recording& recording, const HostView& host,
                        Overlay& overlay);

}  // namespace xmp
