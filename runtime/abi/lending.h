// XMP_REMOTE_DEVICES: how a process comes to be a lender, or to have lenders.
#pragma once

#include <optional>

#include "abi.h"
#include "base/settings.h"
#include "comm/lending_job.h"

namespace xmp::lending {

/// Starts MPI, unless that is done. Returns the job if this rank is to have lenders. `nodes` are those on
/// which XcalableMP is to start.
std::optional<LendingJob> start(MPI_Comm nodes, bool forAllThreads);
/// Whether lenders are waiting for that.
bool isAwaited();

/// Each stops the run if the setting is given. The first is for a program that cannot have lenders, as far as
/// can be told at its start. The second is for one that `does` something that rules them out.
void requirePossible(const Settings& settings);
void refuse(const Settings& settings, const xmp_rt_site* site, const char* does);

}  // namespace xmp::lending
