#pragma once

#include <deque>

#include "backend/accelerator.h"
#include "base/report/report.h"
#include "layout/copies.h"

namespace xmp {

/// What a loop's results have cost the host since the loop's last call was recorded.
struct DownloadCosts {
  Accelerator::Meter downloadSeconds = 0;
  bool feedsThreads = false;  ///< CPU workers have fetched them.
};

/// Stores to host memory those bytes of `after` that differ from `before`, and no others.
inline void takeChanges(const char* before, const char* after, Interval home) {
  for (Index at = 0; at < home.size(); ++at)
    if (after[at] != before[at]) pointerTo(home.begin)[at] = after[at];
}

/// A range of host memory, with one contiguous copy on each device that has used it.
/// Methods queue transfers and note their outcome at once. They add the events of those that use host memory
/// to `transfers`, and the caller must wait for these before the program goes on.
class Storage {
 public:
  Storage(Interval span, std::deque<Accelerator>& devices);
  /// Frees the device copies, with whatever they hold.
  ~Storage();
  Storage(Storage&&) = delete;

  Interval span() const { return span_; }
  /// Whether some device holds a current copy of some byte.
  bool isResident() const { return isResident_; }
  /// Gives these devices their device copies. False if one has no room.
  bool allocate(Memories devices);
  /// Takes over the device copies of a storage within this one. False if there is no room.
  bool absorb(Storage& part);
  DeviceAddress on(size_t device, Index address) const;

  /// Whether a memory has these bytes' newest values, or will by its next command.
  bool isIn(Memories memory, Interval bytes);
  void bringHome(Interval bytes, Events& transfers);
  void bringTo(size_t device, Interval bytes, Events& transfers);
  /// Gives these devices a snapshot of bytes that the host holds, and returns it for mergeHome().
  std::vector<char> snapshotTo(Memories devices, Interval bytes);
  /// Makes the host's copy the only one, but takes from devices only the bytes that differ from `before`.
  void mergeHome(Interval bytes, const char* before);
  /// Makes one memory's copy the only one. Before the host writes, it must wait for downloadsTo(bytes).
  void markWritten(Memories memory, Interval bytes);
  Events downloadsTo(Interval bytes);

  /// Brings home just these bytes. The host's copy still counts as stale around and among them.
  void gather(const Pattern& pattern, Events& transfers);
  /// Makes room on the devices for gather() or scatter(). False if there is none.
  bool canPack(const Pattern& pattern);
  /// Sends these bytes of host memory to every device that holds them.
  void scatter(const Pattern& pattern);

  /// Notes that host code which the compiler could not follow is about to run.
  void expose();
  /// Takes the host's copy as the newest wherever such code can have changed it.
  void trustHost(Interval bytes);

  /// Lets a GPU's transfers pin these addresses, which must stay mapped until unpin().
  void allowPinning(Interval bytes);
  void unpin();
  bool isPinned() const { return pinner_ != nullptr; }

  const xmp_rt_label* label = nullptr;
  Traffic* traffic = nullptr;
  bool isPermanent = false;         ///< It is a whole array that only the runtime can free.
  DownloadCosts* writer = nullptr;  ///< Of the last loop to write it.
  /// The least and the greatest of the integers in some bytes at some stride. Emptied by any write.
  std::map<std::array<Index, 3>, xmp_rt_range> scans;

 private:
  Index padding() const;
  /// Cuts a transfer at the ends of the pinned pages: CUDA takes pinned or pageable memory, but not both at
  /// once.
  std::vector<Interval> piecesOf(Interval bytes, Accelerator& device);
  void download(const Copies::Stretch& stretch);
  Accelerator::Meter* meter() const;
  /// The parts of a pattern whose holders pass a test, for each device that the test names.
  std::vector<Pattern> byDevice(const Pattern& pattern, Memories (*choose)(Memories holders)) const;

  Interval span_;
  std::deque<Accelerator>& devices_;
  std::vector<uintptr_t> deviceCopies_;
  Copies copies_;
  bool isResident_ = false;
  std::vector<std::pair<Interval, Event>> downloads_;  ///< Perhaps still under way.
  Interval pinnable_;
  Accelerator* pinner_ = nullptr;
  bool wasUnpinned_ = false;
};

}  // namespace xmp
