#pragma once

#include "memory/residency.h"

namespace xmp {

/// Tells whether some memory has been written since a moment, by any thread, device or system call. Pages
/// that can be protected cost nothing until then. The rest is compared with a copy. Its caller must hold the
/// gate.
class WriteWatch {
 public:
  /// The ranges are compared in their order. Memory that is gone has changed.
  WriteWatch(Residency& residency, std::span<const Interval> ranges);
  ~WriteWatch() { residency_.protection.removeTripwire(wire_); }
  WriteWatch(WriteWatch&&) = delete;

  /// Reads none of the memory, and may miss a write.
  bool isTripped() const { return residency_.protection.isTripped(wire_); }
  /// May report a write that has changed nothing.
  bool hasChanged() const;

 private:
  struct Compared {
    enum class Kind { Lasting, Block, Mapped };
    Interval bytes;
    Kind kind = Kind::Lasting;

    bool exists() const;
  };

  /// Returns what it could not protect.
  std::vector<Interval> protect(Interval range);

  Residency& residency_;
  Protection::Tripwire wire_;
  std::vector<Compared> compared_;
  std::vector<char> copy_;
};

}  // namespace xmp
