#pragma once

#include <map>

#include "memory/device_heap.h"

namespace xmp {

/// Some of an array's records, by their slots. Packed, they lie in a row in that order. Bytes count from
/// slot 0, so one list serves all arrays that are laid out alike.
class RecordList {
 public:
  /// What one copy moves.
  struct Parcel {
    Interval bytes;
    Interval positions{};  ///< In the list. Empty if all the bytes are meant.
    Interval packed{};

    bool isListed() const { return !positions.empty(); }
  };

  /// The slots must ascend.
  RecordList(std::vector<int> slots, Index recordBytes)
      : slots_(std::move(slots)), recordBytes_(recordBytes) {}

  std::span<const int> slots() const { return slots_; }
  Index recordBytes() const { return recordBytes_; }
  Index packedBytes() const { return std::ssize(slots_) * recordBytes_; }
  Interval hull() const { return bytesOf({0, std::ssize(slots_)}); }
  /// All that it has of some bytes. A few runs of records need no list, and nor does a part of one record.
  std::vector<Parcel> parcelsIn(Interval bytes) const;

  std::map<size_t, DeviceHeap::Scratch> onDevices;  ///< The slots, on those that have needed them.

 private:
  Interval bytesOf(Interval positions) const;
  /// The position after the consecutive slots that start these.
  Index endOfRun(Interval positions) const;

  std::vector<int> slots_;
  Index recordBytes_;
};

/// The records of one array that something uses.
struct Selection {
  Index origin = 0;  ///< The address of slot 0.
  Index recordBytes = 0;
  /// Lists at least those that overlap some bytes, which count from there.
  std::function<std::shared_ptr<RecordList>(Interval)> within;
};

}  // namespace xmp
