// What the program's rank tells a lender to do. A `device` is numbered among its lender's.
#pragma once

#include "graph/remote/wire.h"
#include "graph/task.h"

namespace xmp::order {

/// The address of static data, in a form that holds in any process that has loaded the same file.
struct Symbol {
  size_t file = 0;
  Index offset = 0;
};

/// A lender's half of a copy between a device and another rank. Two ranks match the halves on each channel
/// in their order.
struct Transfer {
  size_t device = 0;
  DeviceAddress place;
  Index bytes = 0;
  int rank = 0, channel = 0;
  bool sends = false;
  XMP_ON_WIRE(device, place, bytes, rank, channel, sends)
};
/// Between two devices of the lender that reach each other.
struct Copy {
  size_t device = 0;
  PeerCopy copy;
};
struct Move {
  size_t device = 0;
  BlockCopies blocks;
  XMP_ON_WIRE(device, blocks)
};
struct Release {
  size_t device = 0;
  Free buffer;
};

struct Access {
  uintptr_t buffer = 0;
  Interval bytes;
  bool writes = false;
  XMP_ON_WIRE(buffer, bytes, writes)
};
/// As a KernelCall. Its values are in its batch, since they may change while nothing else does.
struct Run {
  size_t device = 0;
  Symbol site, kernel;
  size_t values = 0;  ///< Which of the batch's.
  std::vector<DeviceAddress> pointers;
  Interval indices;
  ThreadGrid grid;
  DeviceAddress domains, pool;
  CpuTerms terms;
  std::vector<Access> accesses;
  XMP_ON_WIRE(device, site, kernel, values, pointers, indices, grid, domains, pool, terms, accesses)
};

// The lender answers each of these.

/// Starts its devices.
struct Start {};
/// Only times the link.
struct Echo {
  std::string ballast;
  XMP_ON_WIRE(ballast)
};
/// On all of its devices.
struct Prepare {
  Symbol kernel;
};
struct Allocate {
  size_t device = 0;
  Index bytes = 0;
};
struct Locate {
  size_t device = 0;
  uintptr_t buffer = 0;
};

using Order = std::variant<Transfer, Copy, Move, Release, Run, Start, Echo, Prepare, Allocate, Locate>;

}  // namespace xmp::order
