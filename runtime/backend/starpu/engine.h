#pragma once

#include "backend/discovery.h"

namespace xmp {

/// Starts StarPU with one CPU worker, and one for each chosen device. It starts no thread: each worker needs
/// a StarPuWorker. It is never shut down, since the program's exit handlers may run loops after CUDA has
/// gone.
void startEngine(const Discovery& discovery, bool verbose);
/// StarPU's number for a device's worker. Negative if it has none.
int workerOf(const Device& device);
/// What StarPU would print as it shuts down.
void printEngineStatistics();

}  // namespace xmp
