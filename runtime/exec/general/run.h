#pragma once

#include <csetjmp>

#include "exec/general/device_image.h"
#include "exec/workers.h"
#include "plan/inspect/inspection.h"

namespace xmp {

/// What a general kernel keeps on one device between launches.
struct DeviceImages {
  DeviceImage header;
  DeviceImage mirror;  ///< The bytes that have no storage, packed.
};

/// What one launch of a general kernel needs beyond another's: a device's header, mirror and slots, and the
/// failures of its iterations.
class GeneralRun {
 public:
  using Record = std::array<Index, XMP_RT_FAILURE_WORDS>;

  /// The arguments must outlive it. `request` has the reductions.
  GeneralRun(Workers& workers, const xmp_rt_site& site, const xmp_rt_general_kernel& kernel,
             const xmp_rt_launch& request, std::span<const Index> words, const Inspection& inspection,
             std::map<size_t, DeviceImages>& images);

  const Inspection& inspection() const { return inspection_; }
  bool hasAtomics() const { return kernel_.has_atomics != 0 || words_[XMP_RT_WORD_ATOMIC] != 0; }

  /// These come before and after the storages get their room on a device. False if they fail.
  bool makeRoom(size_t device, const ThreadGrid& resident);
  bool send(size_t device, const Footprint& reach);
  /// Gives a device's kernel its arguments and its threads.
  void amend(Task& kernel) const;
  /// Waits for the devices that write to their mirrors, and stores what they have changed.
  void takeChanges();

  /// Runs a tile on the calling thread, until an iteration fails. `arguments` are a CPU form's, from the
  /// partial results on.
  void iterate(void* const* arguments);
  /// For an iteration that is failing on this thread.
  static Index* failureRecord();
  [[noreturn]] static void abandonIterations();
  /// An iteration that frees a block cannot have the runtime's lock, and need not, since all data is home for
  /// such a kernel. False if this thread is in no iteration.
  static bool postponeEnd(Interval block);
  /// Of those blocks, after the launch.
  void discardEnded();
  /// The record of the earliest failure, once the launch has found that there is one. With it comes its
  /// iteration, or the first of its tile if a CPU worker ran that.
  std::pair<Index, Record> earliestFailure();

  /// Unless null, it is called once, before any iteration runs, if a device gets a share.
  std::function<void()> beforeDevices;

 private:
  struct Placement {
    DeviceHeap::Scratch slots{};
    ThreadGrid grid{};
    bool isMirrorSent = false;
  };

  /// Calls `visit` with each mirrored range and its offset in the mirror. Returns the mirror's size.
  template <class Visit>
  Index layOutMirror(Visit visit) const;
  Index addressOf(size_t device, DeviceAddress place) const;
  Index headerBytes() const;
  /// False if an iteration fails.
  bool runTile(char* results, Interval iterations) const;

  Workers& workers_;
  Residency& residency_;
  const xmp_rt_general_kernel& kernel_;
  std::span<const Index> words_;
  const Inspection& inspection_;
  std::map<size_t, DeviceImages>& images_;
  Traffic* traffic_ = nullptr;
  const xmp_rt_site& site_;
  std::vector<char> identity_;
  Index failureOffset_;  ///< In a record.
  Index slotBytes_ = 0;
  std::map<size_t, Placement> placements_;
  std::mutex failureMutex_;
  std::optional<std::pair<Index, Record>> failure_;  ///< Of the CPU workers, with an iteration of its tile.
};

}  // namespace xmp
