#pragma once

#include "backend/accelerator.h"
#include "graph/machine.h"

namespace xmp {

/// Carries out the task graph of this node. A device's tasks go to its thread, and the host's run on the
/// thread that plans them. Kernels, and the CPU workers' shares of the same loops, run as StarPU's tasks.
/// Never destroyed.
class Executor final : public Machine {
 public:
  /// Takes the devices that were found. They cost nothing until they start.
  void adopt(const Discovery& found);
  /// Starts StarPU and the devices' threads. The calling thread becomes StarPU's CPU worker.
  void start(const Settings& settings);
  bool hasStarted() const { return hasStarted_; }
  /// Waits until the devices have nothing to do.
  void drain();
  /// Prints what StarPU's own settings ask for at exit.
  void printStatistics() const;

  uintptr_t allocate(size_t device, Index bytes) override { return devices[device].allocate(bytes); }
  Event submit(Task task) override { return devices[task.device].thread.submit(std::move(task)); }
  void run(const HostTask& task, const std::function<void()>& work) override;
  bool isDone(Event event) const override { return progress_.isDone(event); }
  std::unique_ptr<Messenger> makeMessenger() override;

  std::deque<Accelerator> devices;

 private:
  Progress progress_;
  Discovery found_;
  std::optional<StarPuWorker> cpuWorker_;
  bool hasStarted_ = false;
};

}  // namespace xmp
