#pragma once

#include <list>
#include <optional>

#include "base/report/report.h"
#include "memory/device_heap.h"
#include "memory/home.h"

namespace xmp {

/// What a loop's results have cost the host since the loop's last call was recorded.
struct DownloadCosts {
  Meter downloadSeconds = 0;
  bool feedsThreads = false;  ///< CPU workers have fetched them.
};

/// Stores to host memory those bytes of `after` that differ from `before`, and no others.
inline void takeChanges(const char* before, const char* after, Interval home) {
  for (Index at = 0; at < home.size(); ++at)
    if (after[at] != before[at]) pointerTo(home.begin)[at] = after[at];
}

class Storage;

/// What a node's storages have in common.
struct StoragePool {
  TaskGraph& graph;
  std::deque<DeviceHeap> heaps{};
  std::deque<std::list<Storage*>>
      byAge{};  ///< For each device, those with a copy there: the least recently used first.
  /// Those that host code must reckon with, by the end of their spans: they are resident, or pinned until
  /// further notice.
  std::map<Index, Storage*> active{};
  /// Those that unseen code could not safely use as they are: pages may be too open, or bytes that cannot be
  /// protected may be on devices.
  std::map<Index, Storage*> loose{};
  std::map<Index, Storage*> looseToReads{};  ///< Those of them that it could not even read.
  Protection protection{};
  bool isWatched = false;  ///< Another thread, or a signal's handler, may use any array at any time.
  HostTraffic moved{};     ///< All that has come home, and all that the host has outdated.
  long versions = 0;       ///< The latest that a storage has had.

  /// As Protection::raise(), and notes whose pages they are.
  void raise(Interval pages, Protection::Level level);
};

/// `storages` are by the end of their spans. `visit` may take its storage out of them.
template <class Storages, class Visit>
void forEachIn(const Storages& storages, Interval bytes, Visit visit) {
  for (auto at = storages.upper_bound(bytes.begin);
       at != storages.end() && at->second->span().overlaps(bytes);)
    visit(*(at++)->second);
}

/// A range of host memory, with a contiguous copy of some part of it on each device that has used it. Methods
/// add tasks to the graph, and note their outcome at once.
class Storage {
 public:
  Storage(Interval span, StoragePool& pool);
  /// Frees the device copies, with whatever they hold.
  ~Storage();
  Storage(Storage&&) = delete;

  Interval span() const { return span_; }
  /// Whether some device holds a current copy of some byte.
  bool isResident() const { return isResident_; }
  /// The memories that have the newest values of all these bytes, or will by their next task.
  Memories holdersOf(Interval bytes) const;
  /// Whether each of the bytes has one of these among its holders.
  bool isIn(Memories memories, Interval bytes) const { return copies_.areIn(memories, bytes); }

  std::vector<Copies::Stretch> stretchesOf(Interval bytes) const { return copies_.of(bytes); }
  void setLoose(bool isLoose);
  /// It stays loose, but only to writes.
  void allowReads();

  // The device copies. Those that return a bool return false if the device has no room.

  /// The addresses that a device's copy has room for, and where one of them lies.
  Interval spanOn(size_t device) const { return deviceCopies_[device].span; }
  DeviceAddress on(size_t device, Index address) const;
  /// Makes a device's copy large enough for some bytes. A copy that `isProvisional` shrinks once it is plain
  /// what the device really needs.
  bool hold(size_t device, Interval bytes, bool isProvisional);
  /// Makes it a window instead, with this many buffers of this size that take turns.
  bool holdWindows(size_t device, Index bytes, size_t buffers);
  /// Moves a window on to other bytes, in its next buffer.
  void slide(size_t device, Interval bytes);
  /// Frees a device's copy, and sends home what only it holds.
  void evict(size_t device);
  /// Takes over what the devices hold of the storages within this one, or sends it home.
  void absorb(std::span<Storage* const> parts);

  // Coherence.

  void bringHome(Interval bytes);
  void bringTo(size_t device, Interval bytes);
  /// Gives these devices a snapshot of bytes that the host holds, and returns it for mergeHome().
  std::vector<char> snapshotTo(Memories devices, Interval bytes);
  /// Makes the host's copy the only one, but takes from devices only the bytes that differ from `before`.
  /// Waits.
  void mergeHome(Interval bytes, const char* before);
  /// Makes one memory's copy the only one.
  void markWritten(Memories memory, Interval bytes);

  /// Whether a memory had better get only `listed` of some bytes, which it cannot keep, than all. It no
  /// longer had, once it has been sent about as many in that way since they were last written.
  bool repaysListing(Memories memory, Interval bytes, Index listed);
  /// For the downloads of its bytes.
  Meter* meter() const { return writer != nullptr ? &writer->downloadSeconds : nullptr; }

  /// Packs a pattern's newest values into host memory, and changes no holder. Those that the host holds must
  /// be readable, and the rest arrive by downloads.
  bool gather(const Pattern& pattern, char* packed);
  /// Gives a pattern these values in every memory that holds it. What the host holds must be writable.
  bool scatter(const Pattern& pattern, const char* packed);
  /// Copies between a pattern and consecutive bytes, within a device.
  void pack(size_t device, const Pattern& pattern, DeviceAddress packed);
  void unpack(size_t device, DeviceAddress packed, const Pattern& pattern);

  /// Lets a GPU's transfers pin these addresses, which must stay mapped until unpin().
  void allowPinning(Interval bytes);
  void unpin();
  /// Whether it is a whole array that only the runtime can free.
  bool isPermanent() const { return isPermanent_; }
  void setPermanent(bool isPermanent);

  const xmp_rt_label* label = nullptr;
  Traffic* traffic = nullptr;
  Home home;
  Index faultedBytes = 0;           ///< What faults have opened since a loop last used it.
  DownloadCosts* writer = nullptr;  ///< Of the last loop to write it.
  /// The least and the greatest of the integers in some bytes at some stride. Emptied by any write.
  std::map<std::array<Index, 3>, xmp_rt_range> scans;
  /// While this stays the same, so do the bytes that devices hold.
  long version;

 private:
  struct DeviceCopy {
    Interval span;
    std::vector<Buffer> buffers;  ///< The first is in use.
    std::list<Storage*>::iterator age;
    int growths = 0;
    Interval wanted;        ///< What fixed shares have asked for.
    int holdsToReview = 0;  ///< Of a provisional one.
  };
  /// A part of a pattern with the same holders, and where it starts once the pattern is packed.
  struct Parcel {
    Pattern pattern;
    Memories holders = 0;
    Index offset = 0;
  };

  struct Listing {
    Memories memory = 0;
    Interval bytes;
    Index sent = 0;
  };

  bool grow(size_t device, Interval bytes);
  bool reallocate(size_t device, Interval span);
  void replaceBuffers(size_t device, std::vector<Buffer> buffers, Interval span);
  void touch(size_t device);
  /// The device no longer holds these bytes.
  void drop(size_t device, Interval bytes);
  void noteState();

  /// Cuts a transfer at the ends of the pinned pages: CUDA takes pinned or pageable memory, but not both at
  /// once.
  std::vector<Interval> piecesOf(Interval bytes, size_t device);
  void download(size_t device, Interval bytes);
  std::vector<Parcel> parcelsOf(const Pattern& pattern) const;
  /// Room on each device that holds some strided parcel. Absent if one has none.
  std::optional<std::map<size_t, DeviceHeap::Scratch>> roomsFor(std::span<const Parcel> parcels);
  void upload(size_t device, Interval bytes);
  void copyPacked(size_t device, const Pattern& pattern, DeviceAddress packed, bool packs);

  Interval span_;
  StoragePool& pool_;
  std::vector<DeviceCopy> deviceCopies_;
  Copies copies_;
  std::vector<Listing> listings_;
  bool isResident_ = false, isPermanent_ = false, isActive_ = false, isLoose_ = false,
       isLooseToReads_ = false;
  Interval pinnable_;
  std::optional<size_t> pinner_;
  Events pinning_;  ///< Transfers follow it.
  bool wasUnpinned_ = false;
};

}  // namespace xmp
