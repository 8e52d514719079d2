#pragma once

#include "memory/residency.h"

namespace xmp {

/// A memory that has a place for each record of an array, or for each of a list.
struct RecordPlace {
  int device = -1;      ///< Negative for the host, where `start` has an address for its offset.
  DeviceAddress start;  ///< Of slot 0, or of the list's first record.
  bool isPacked = false;

  static RecordPlace onHost(Index address, bool isPacked = false) { return {-1, {0, address}, isPacked}; }
  bool isOnHost() const { return device < 0; }
};

/// Moves listed records between memories, as tasks: one memory packs them, they travel in a row, and the
/// other unpacks or folds them. The caller has seen to it that the host may use its own end.
class RecordMover {
 public:
  explicit RecordMover(Residency& residency) : residency_(residency), graph_(residency.graph) {}
  /// Finishes, and waits until no task uses its buffers.
  ~RecordMover();
  RecordMover(RecordMover&&) = delete;

  /// A packed place on the host must last until finish(). `storage` gets the traffic, and may be null if no
  /// device takes part. False, with nothing done, if a device lacks the room or the kernel.
  bool move(const Storage* storage, RecordList& list, const RecordList::Parcel& parcel, RecordPlace from,
            RecordPlace to, std::optional<Folding> folding = std::nullopt);
  /// Does the host's part in what devices have sent it.
  void finish();

 private:
  struct Trip;
  /// Each gives a place of no use if it fails, and marks the trip.
  RecordPlace roomOn(int device, Trip& trip);
  DeviceAddress slotsOn(int device, Trip& trip);
  void carry(const Trip& trip, RecordPlace from, RecordPlace to);

  struct Arrival {
    std::vector<TaskAccess> accesses;
    std::function<void()> unpack;
  };

  Residency& residency_;
  TaskGraph& graph_;
  std::vector<std::vector<char>> buffers_;
  std::vector<Arrival> arrivals_;
};

/// Calls `copy` with the offset of each record that some numbers tell, that of its packed value, and its
/// size. The usual sizes are constants there.
template <class Numbers, class Copy>
void forEachRecord(const Numbers& numbers, Index bytes, Copy copy) {
  const auto run = [&](auto size) {
    Index offset = 0;
    for (const Index number : numbers) copy(number * size, std::exchange(offset, offset + size), size);
  };
  bytes == 8   ? run(std::integral_constant<Index, 8>())
  : bytes == 4 ? run(std::integral_constant<Index, 4>())
               : run(bytes);
}

}  // namespace xmp
