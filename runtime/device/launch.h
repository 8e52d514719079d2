#pragma once

#include "abi.h"
#include "device/workers.h"
#include "report/report.h"

namespace xmp {

struct LaunchOutcome {
  LoopTotals totals;
  double cpuSeconds = 0;
  double deviceSeconds = 0;
};

/// Splits a node's iterations among its workers, runs them all at once and waits for them.
LaunchOutcome launch(Workers& workers, const xmp_rt_site& site, xmp_rt_launch request);

}  // namespace xmp
