#pragma once

#include "base/settings.h"
#include "comm/lending_job.h"

namespace xmp {

/// Makes this process a lender: it carries out the orders of the job's first rank, on its own cores and
/// devices, and exits when the program has. Only for the main thread.
[[noreturn]] void lend(LendingJob job, const Settings& settings);

}  // namespace xmp
