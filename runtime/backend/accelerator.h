#pragma once

#include <map>
#include <optional>
#include <set>

#include "backend/discovery.h"
#include "backend/queue.h"

namespace xmp {

/// A device at work. Its thread, which is StarPU's worker for a local one, carries out these commands in the
/// order in which they are given. Those that return a Event return at once; the others wait, so a command
/// must not call them. Never destroyed.
class Accelerator {
 public:
  /// Whether, and how promptly, the device runs a kernel.
  struct Readiness {
    std::string obstacle;
    double emptySeconds = 0;  ///< Of a run with no iterations, on the device's thread.
    double latency = 0;       ///< Of the same, as the host sees it.
    ThreadGrid resident{};    ///< The groups that fill the device.
  };
  /// What a run of a kernel took, and the uploads since the run before.
  struct Timing {
    double start = 0, end = 0;
    double uploadSeconds = 0;
    Index uploadBytes = 0;
  };
  /// A sum of the seconds that downloads take.
  using Meter = std::atomic<double>;

  Accelerator(Device device, size_t number);
  const Device& device() const { return device_; }
  Queue& queue() { return queue_; }
  double secondsPerByte() const { return secondsPerByte_; }

  /// The first call builds the kernel and runs it without iterations.
  const Readiness& prepare(const xmp_rt_kernel& kernel);
  bool hasPrepared(const xmp_rt_kernel& kernel) const { return readiness_.contains(&kernel); }
  /// 0 if there is no room.
  uintptr_t allocate(Index bytes);
  Event free(uintptr_t buffer, Index bytes);
  /// Makes room for the results of run() and the patterns of pack() and unpack(). False if there is none.
  bool reserve(Index bytes);
  /// The same for a loop's atomic updates, and for the tasks of one that steals.
  bool reserveUpdateRoom(Index bytes) { return enlarge(updateRoom_, bytes); }
  bool reserveQueueRoom(Index bytes) { return enlarge(queueRoom_, bytes); }
  uintptr_t updateRoom() const { return updateRoom_.buffer; }
  uintptr_t queueRoom() const { return queueRoom_.buffer; }
  /// As Driver::allocateMapped(), but each call may give the same memory.
  void* mappedRoom(Index bytes);
  /// As Driver::reach().
  bool reaches(const Device& other);
  Event pin(Interval bytes);
  Event unpin(Interval bytes);

  /// `name` is for the trace. An upload starts once the commands `after` are done.
  Event upload(const char* name, Interval from, DeviceAddress to, Events after);
  Event upload(const char* name, std::vector<char> bytes, DeviceAddress to);
  Event download(const char* name, DeviceAddress from, Interval to, Meter* meter);
  Event move(DeviceAddress from, DeviceAddress to, Index bytes);
  /// Of a remote device only. The uploads and downloads between divert() and endDiversion() run beside the
  /// commands that follow, up to rejoin().
  void divert();
  void endDiversion() { isDiverted_ = false; }
  void rejoin();
  /// Copy a pattern in one transfer. `zero` is where the host's address 0 would lie on the device.
  Event pack(const char* name, Pattern pattern, DeviceAddress zero, Meter* meter);
  Event unpack(const char* name, Pattern pattern, DeviceAddress zero);

  /// The last of the call's pointers, one for each reduction, are offsets into `results`, which is then
  /// downloaded. `done` is called on the device's thread. A failure ends the job.
  Event run(const xmp_rt_site& site, KernelCall call, std::span<char> results,
            std::function<void(const Timing&)> done);

 private:
  struct Room {
    uintptr_t buffer = 0;
    Index bytes = 0;
  };
  bool enlarge(Room& room, Index bytes);
  /// The way around a running kernel. Each direction has a thread, since an upload waits for another device's
  /// download.
  struct Bypass {
    Queue inward, outward;
  };
  void transfer(const char* name, const Transfer& transfer);
  void note(const char* name, const Transfer& transfer, double start, int track);
  /// `owner` holds the transfer's host memory, if the caller does not.
  Event send(const char* name, const Transfer& transfer, Events after, std::shared_ptr<void> owner);
  void copyPacked(const Pattern& pattern, DeviceAddress zero, bool toScratch);
  std::string launch(KernelCall& call);

  Device device_;
  size_t number_;
  Queue queue_;
  std::optional<Bypass> bypass_;
  bool isDiverted_ = false;
  std::map<const xmp_rt_kernel*, Readiness> readiness_;
  std::atomic<double> secondsPerByte_ = 1e-10;
  Index scratchBytes_ = 0;
  Room updateRoom_, queueRoom_;
  std::span<char> mappedRoom_;
  std::map<int, bool> reaches_;
  // Only the device's thread uses these.
  std::unique_ptr<Driver> driver_;
  std::set<Index> pinned_;
  uintptr_t scratch_ = 0;
  Timing next_;
};

}  // namespace xmp
