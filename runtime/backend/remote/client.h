#pragma once

#include <CL/cl.h>

#include <vector>

#include "backend/remote/daemon.h"

namespace xmp {

/// Connects to some of a daemon's devices through one of the copies of PoCL's client that
/// scripts/install-remote makes, or ends the job. Each copy serves once.
///
/// One client for all daemons would make each connect to every other, and tell it of each command. A copy is
/// also unknown to the OpenCL loader, so local devices keep their drivers and their numbers.
std::vector<cl_device_id> connectClient(const Daemon& daemon, const std::vector<int>& indices);

}  // namespace xmp
