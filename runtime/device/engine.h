#pragma once

#include "device/discovery.h"

namespace xmp {

/// Starts StarPU with one worker for each chosen device, and returns those that it took.
/// It is never shut down: by the time the process exits, the data is home and the workers are asleep.
std::vector<Device> startEngine(const Discovery& discovery, bool verbose);

/// StarPU's workers spin when idle, so they sleep unless one of these exists.
/// Hold one around every StarPU call that may wait. Any thread may destroy it.
class Awake {
 public:
  Awake();
  ~Awake();
  Awake(const Awake&) = delete;
  Awake& operator=(const Awake&) = delete;
};

}  // namespace xmp
