#pragma once

#include "abi.h"
#include "exec/workers.h"

namespace xmp {

/// Splits a node's iterations among its workers and starts them all. When it returns, the reduction variables
/// hold their results and nothing uses host memory any more, but devices may still be at work.
void launch(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request);

}  // namespace xmp
