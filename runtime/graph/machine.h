// What the planner knows of a node, and asks of it. Unit tests invent one; backend/executor.h is the real
// one.
#pragma once

#include <memory>

#include "graph/task.h"
#include "layout/copies.h"

namespace xmp {

struct DeviceTraits {
  Index memoryBytes = 0;
  Index largestBuffer = 0;
  Memories peers = 0;          ///< The devices from whose memory it can copy directly.
  bool wantsPinning = false;   ///< Its copies are faster from page-locked host memory.
  bool sharesBuffers = false;  ///< Two of its streams may use one buffer at once, even if one writes.
  bool isReadByMpi = false;    ///< MPI takes addresses in its memory.
  /// A share that uses this much is worth cutting up, so that its interior runs while its seams arrive.
  Index leastOverlappedBytes = XMP_RT_FAR;
  Index threads = 1;          ///< It takes about as long for fewer iterations than this.
  bool isRemote = false;      ///< Another rank has it, and orders the uses of its memory.
  bool isSparse = false;      ///< Only the parts of its buffers that are used take memory.
  bool isHostMemory = false;  ///< Its buffers are addresses of this process.
};

/// The most bytes in one copy to or from a remote device. A lender passes them through a buffer of this size,
/// and a heartbeat may have to wait behind them.
inline constexpr Index kLargestMessage = 4 << 20;

/// Messages under way between nodes. Two nodes must post those between them in the same order, and the memory
/// must stay until they have arrived.
class Messenger {
 public:
  virtual ~Messenger() = default;
  virtual void receive(int peer, std::span<char> bytes) = 0;
  virtual void send(int peer, std::span<const char> bytes) = 0;
  virtual bool haveArrived() = 0;
  virtual void wait() = 0;
};

class Machine {
 public:
  virtual ~Machine() = default;

  /// 0 if there is no room.
  virtual uintptr_t allocate(size_t device, Index bytes) = 0;
  /// Whether a device takes a RecordCopy. The first call may wait for it.
  virtual bool copiesRecords(size_t device) = 0;
  /// Returns at once.
  virtual Event submit(Task task) = 0;
  /// Between these, the tasks of remote devices may be kept back to travel together, unless a host task needs
  /// one. Their kernels must be of one launch. `isAwaited`: a kernel's `done` gives its device more work.
  virtual void beginBatch(bool /*isAwaited*/) {}
  virtual void endBatch() {}
  /// Calls `work` on this thread, once the task may start. Any thread may call it.
  virtual void run(const HostTask& task, const std::function<void()>& work) = 0;
  virtual bool isDone(Event event) const = 0;
  virtual std::unique_ptr<Messenger> makeMessenger() = 0;

  std::vector<DeviceTraits> traits;  ///< By device.
};

}  // namespace xmp
