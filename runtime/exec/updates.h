#pragma once

#include "exec/workers.h"
#include "memory/records/copies.h"
#include "plan/footprint_analysis.h"

namespace xmp {

/// Where the workers of one call make their `device atomic` updates, when there are several. Each has memory
/// of its own in place of the updated arrays, which starts as the operators' identities and is folded into
/// them at the end. A device's threads share theirs, and so do the CPU workers if one for each would be too
/// much.
class Updates {
 public:
  /// `whole` is the footprint of all the iterations. The arguments must outlive it.
  Updates(Workers& workers, const xmp_rt_launch& request, const Footprint& whole, const Team& team);
  ~Updates() { xmp_rt_updates_meet = 0; }
  Updates(Updates&&) = delete;

  /// The bytes that a worker needs. Negative if an array's extent is unknown: CPU workers then update it in
  /// place.
  static Index bytesFor(const xmp_rt_launch& request, const Footprint& whole);

  /// The request's arrays as a CPU worker sees them. Call it on that worker's thread.
  std::vector<xmp_rt_memory> arraysFor(size_t worker);
  /// Gives a device its own memory. False if it has no room.
  bool makeRoom(size_t worker);
  /// Makes a kernel's pointers lead there.
  void redirect(size_t worker, Task& kernel);
  /// Tells who runs which iterations, as of the time of fold(). The arguments must last until then.
  void follow(const Plan& plan, const FootprintAnalysis& footprints) {
    plan_ = &plan;
    footprints_ = &footprints;
  }
  /// Call it when the CPU workers are done, and the devices have their commands.
  void fold();

 private:
  struct Target {
    xmp_rt_update update;
    Interval bytes;
    Index offset = 0;  ///< In a worker's memory.
  };
  static std::vector<Target> targetsOf(const xmp_rt_launch& request, const Footprint& whole);
  static xmp_rt_reduction elementsAt(char* first, Index bytes, const Target& target);
  /// Folds some workers' updates of some bytes into the host memory that stands for those from `first` on.
  void combineRooms(std::span<const size_t> workers, const Target& target, Interval bytes, char* first) const;
  /// Of an indirect loop's array: each memory folds what it holds, and gets from the others only the records
  /// that they have updated. False if those are not known.
  bool foldByLists(const Target& target, std::span<const size_t> begun, RecordCopies& copies);
  void clearRoom(size_t worker);
  char* roomOf(size_t worker, const Target& target) const;

  Workers& workers_;
  const xmp_rt_launch& request_;
  const Team& team_;
  const Plan* plan_ = nullptr;
  const FootprintAnalysis* footprints_ = nullptr;
  std::vector<Target> targets_;
  Index bytes_;
  std::vector<char> hasBegun_;  ///< By worker, as is the next.
  std::map<size_t, DeviceHeap::Scratch> deviceRooms_;
};

}  // namespace xmp
