#pragma once

#include <mpi.h>

#include <array>
#include <optional>

#include "layout/strided.h"

namespace xmp {

inline constexpr int kMostRegions = 255;

/// Memory that other nodes read and write while this one goes on. Each node lists its regions under keys that
/// all agree on.
class Window {
 public:
  /// Collective.
  Window();
  /// Collective.
  void close();
  /// False if MPI has no one-sided communication over this network.
  bool isOpen() const { return window_ != MPI_WIN_NULL; }

  /// Returns the region's key: the first from `name` on that is free. 0 if there are too many regions.
  size_t expose(size_t name, Interval bytes);
  void withdraw(size_t key);
  std::vector<Interval> exposed() const;
  /// Where a node's region starts. Waits a while for a node that has not come so far.
  std::optional<Index> addressOn(int peer, size_t key);

  /// Both return when the bytes have arrived.
  void get(int peer, const Pattern& theirs, char* packed);
  void put(int peer, const Pattern& theirs, const char* packed);

 private:
  struct Region {
    Interval bytes;
    size_t key = 0;
  };
  using Directory = std::array<Region, kMostRegions>;

  template <class Byte, class Call>
  void transfer(const char* name, int peer, const Pattern& theirs, Byte* packed, Call call);

  MPI_Win window_ = MPI_WIN_NULL;
  Directory directory_;
  std::vector<Index> directories_;  ///< The address of each node's.
};

}  // namespace xmp
