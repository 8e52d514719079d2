#pragma once

#include "backend/discovery.h"
#include "backend/queue.h"

namespace xmp {

/// Starts StarPU with one worker for each chosen device, and returns those that it took.
/// It is never shut down: by the time the process exits, the data is home and the workers are asleep.
std::vector<Device> startEngine(const Discovery& discovery, const Settings& settings);

/// Gives a device's worker one task, which serves the queue for good. A StarPU worker spins between tasks,
/// whereas the queue sleeps.
void occupyWorker(const Device& device, Queue& queue);

}  // namespace xmp
