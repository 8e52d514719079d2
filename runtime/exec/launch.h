#pragma once

#include "abi.h"
#include "exec/workers.h"

namespace xmp {

class GeneralRun;

/// These stop the run unless what the program has given a clause makes sense.
void requireShare(const xmp_rt_site* site, const char* what, double share);
void requireValid(const xmp_rt_site* site, const xmp_rt_launch& launch, Index iterations);

/// The host needs the values that it passes and the variables that it reduces into.
void acquireArguments(Coherence& memory, const xmp_rt_launch& request);

/// Splits a node's iterations among its workers and starts them all. It uses devices only if
/// Workers::offersDevices() has allowed that. When it returns, the reduction variables hold their results and
/// nothing uses host memory any more, but devices may still be at work.
void launch(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request,
            GeneralRun* general = nullptr);

}  // namespace xmp
