#pragma once

#include "host/editor.h"
#include "outline/captures.h"
#include "rewrite/loops/reductions.h"

namespace xmp {

/// An expression that runs a loop's general kernel, and gives 0 if the host must run the loop instead.
host::Code generalLaunchOf(const outline::OutlinedLoop& outlined, const ReductionList& reductions,
                           const host::Int& standing, host::Editor& editor);

}  // namespace xmp
