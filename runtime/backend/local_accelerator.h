#pragma once

#include "backend/accelerator.h"
#include "backend/device_thread.h"

namespace xmp {

/// A device that a thread of this process drives.
class LocalAccelerator final : public Accelerator {
 public:
  LocalAccelerator(Device given, size_t number, Progress& progress)
      : Accelerator(std::move(given)), thread(device(), number, progress) {}

  bool hasStarted() const override { return thread.hasStarted(); }
  Event submit(Task task) override { return thread.submit(std::move(task)); }
  void post(std::function<void()> errand) override { thread.post(std::move(errand)); }
  double secondsPerByte() const override { return thread.secondsPerByte(); }
  void* mappedRoom(Index bytes) override;
  bool reaches(const Device& other) override;

  DeviceThread thread;

 private:
  Readiness build(const xmp_rt_kernel& kernel) override;
  uintptr_t makeBuffer(Index bytes) override;
  uintptr_t locate(uintptr_t buffer) override;
  void timeEmptyRuns(const xmp_rt_kernel& kernel, Readiness& readiness);

  uintptr_t emptyResults_ = 0;
  std::span<char> mappedRoom_;
  std::map<int, bool> reaches_;
};

}  // namespace xmp
