#pragma once

#include <map>

#include "backend/discovery.h"

struct starpu_driver;

namespace xmp {

/// Makes the calling thread one of StarPU's workers. StarPU's own threads would spin while idle, whereas this
/// one enters StarPU only when it has a task. Only that thread may use it.
class StarPuWorker {
 public:
  /// The most tasks of a device that StarPU can have under way.
  static constexpr int kDepth = 4;

  /// The CPU worker, or that of a device.
  StarPuWorker();
  explicit StarPuWorker(const Device& device);

  /// Has StarPU call `work` in a task that is named for a loop. On a device, `work` only starts commands in
  /// the worker's stream, and the task lasts until poll() finds them ended.
  void run(const xmp_rt_site& site, const std::function<void()>& work);
  void poll();
  int unfinished() const { return unfinished_; }
  bool isFull() const { return unfinished_ == kDepth; }

 private:
  std::shared_ptr<starpu_driver> driver_;
  int id_;
  int unfinished_ = 0;
  const std::function<void()>* work_ = nullptr;  ///< Until it has been called.
  std::map<const xmp_rt_site*, std::string> names_;
};

/// How StarPU names a device's worker, and the CPU's.
starpu_driver driverOf(const Device& device);
starpu_driver cpuDriver();

}  // namespace xmp
