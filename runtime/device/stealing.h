#pragma once

#include "device/link.h"
#include "device/surveyor.h"

namespace xmp {

/// Runs a loop that steals on the team of `call`'s state, and returns when it has ended. `whole` is of all
/// the iterations, and devices have room for it. Returns false, having changed nothing, if they have none for
/// the tasks; if the CPU workers have none, that ends the job.
bool steal(Workers& workers, const xmp_rt_launch& request, const Workload& workload, Surveyor& surveyor,
           const Share& whole, Link link, const std::shared_ptr<Call>& call);

/// Whether the order in which tasks run could show in a result's rounding.
bool roundsByOrder(const xmp_rt_launch& request);

}  // namespace xmp
