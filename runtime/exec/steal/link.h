#pragma once

#include "exec/workers.h"

namespace xmp {

/// Where the pool of a loop that steals can lie, given the devices that run it.
struct Link {
  enum class Kind {
    Mapped,       ///< In host memory that every device maps.
    Peer,         ///< In the first device's memory, which any others reach directly.
    ThroughHost,  ///< Each device has its own, and the host moves tasks between them while they pause.
  };
  Kind kind = Kind::Mapped;
  bool hasAtomics = true;  ///< As in xmp_pool.

  bool admitsCpu() const { return kind == Kind::Mapped; }
  /// For the report.
  const char* name() const;
};

Link linkBetween(Workers& workers, Memories devices);

/// These devices, less the remote ones if the CPU workers, which cannot steal beside those, are likely
/// faster.
Memories worthStealing(Workers& workers, Memories devices);

}  // namespace xmp
