#pragma once

#include "backend/local_accelerator.h"
#include "graph/machine.h"

namespace xmp {

class Lenders;
struct LendingJob;

/// Carries out the task graph of this node. A device's tasks go to its thread or to its lender, and the
/// host's run on the thread that plans them. Kernels, and the CPU workers' shares of the same loops, run as
/// StarPU's tasks. Never destroyed.
class Executor : public Machine {
 public:
  /// Has the other ranks of a job lend their devices. Call it before adopt().
  void borrow(const LendingJob& job, const Settings& settings);
  bool hasLenders() const { return lenders_ != nullptr; }
  /// Takes the devices that were found, and then the lenders'. They cost nothing until they start.
  void adopt(const Discovery& found);
  /// Starts StarPU and the devices' threads. The calling thread becomes StarPU's CPU worker, unless the CPU
  /// workers are lent.
  void start(const Settings& settings);
  bool hasStarted() const { return hasStarted_; }
  /// Waits until the local devices have nothing to do.
  void drain();
  /// Prints what StarPU's own settings ask for at exit.
  void printStatistics() const;
  /// At exit.
  void dismissLenders();

  uintptr_t allocate(size_t device, Index bytes) override { return devices[device].allocate(bytes); }
  bool copiesRecords(size_t device) override;
  Event submit(Task task) override { return devices[task.device].submit(std::move(task)); }
  void beginBatch(bool isAwaited) override;
  void endBatch() override;
  void run(const HostTask& task, const std::function<void()>& work) override;
  bool isDone(Event event) const override { return progress.isDone(event); }
  std::unique_ptr<Messenger> makeMessenger() override;

  Progress progress;
  AcceleratorView devices{owned_,
                          [](const std::unique_ptr<Accelerator>& each) -> Accelerator& { return *each; }};
  std::vector<LocalAccelerator*> local;  ///< The first of those.

 private:
  void adoptLent();

  Accelerators owned_;
  Lenders* lenders_ = nullptr;
  Discovery found_;
  std::optional<StarPuWorker> cpuWorker_;
  bool hasStarted_ = false;
};

}  // namespace xmp
