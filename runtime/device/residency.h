#pragma once

#include <span>

#include "device/storage.h"
#include "layout/footprint.h"

namespace xmp {

/// Knows, by address, which host memory has twins on the devices.
///
/// A storage that is not resident may outlive its object: only the bytes that a later loop uses are
/// copied. A resident one may not, so the compiler announces every call that could free an object, and
/// stack memory, which ends unannounced, is resident between loops only while it is replicated.
class Residency {
 public:
  explicit Residency(const std::vector<Device>& devices);

  /// Gives each span of `objects` a storage that can be cut at the ends of `runs`. False if there is no room.
  bool cover(std::vector<Interval> objects, std::span<const Run> runs);
  /// The storage that holds an address, which cover() must have covered.
  Storage& at(Index address);
  bool isIdle() const;

  /// Storage::acquire, over all storages.
  void acquire(Interval bytes, starpu_data_access_mode mode);
  void acquireUnreplicated(bool write);
  /// Sends home what must not stay on devices while host code runs.
  void settle();
  /// Sends the data home and frees its twins.
  void release(Interval bytes);
  /// Drops the data and frees its twins.
  void discard(Interval bytes);

  void beginReplicating(Interval bytes);
  void endReplicating(int count);
  /// The hull of the replicated ranges that hold an address. Empty if none does.
  Interval replicatedAround(Index address) const;
  /// Storage::trustHost, over all storages.
  void trustHost(Interval bytes);

 private:
  bool coverOne(Interval span, std::span<const Run> runs);
  bool isReplicated(const Storage& storage) const;

  const std::vector<Device>& devices_;
  Interval stack_;
  std::vector<std::unique_ptr<Storage>> storages_;  ///< Disjoint.
  std::vector<Interval> replicated_;
};

inline starpu_data_access_mode accessMode(bool write) { return write ? STARPU_RW : STARPU_R; }

}  // namespace xmp
