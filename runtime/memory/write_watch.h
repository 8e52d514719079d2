#pragma once

#include "memory/residency.h"

namespace xmp {

/// Tells whether some memory has been written since a moment, by any thread, device or system call. Pages
/// that can be protected cost nothing until then. The rest is compared with a copy. Its caller must hold the
/// gate.
class WriteWatch {
 public:
  /// A range's address may depend only on what the earlier ranges hold, so that none is read once it is gone.
  WriteWatch(Residency& residency, std::span<const Interval> ranges);
  ~WriteWatch() { residency_.protection.removeTripwire(wire_); }
  WriteWatch(WriteWatch&&) = delete;

  /// Reads none of the memory, and may miss a write.
  bool isTripped() const { return residency_.protection.isTripped(wire_); }
  /// May report a write that has changed nothing.
  bool hasChanged() const;

 private:
  /// Returns what it could not protect.
  std::vector<Interval> protect(Interval range);

  Residency& residency_;
  Protection::Tripwire wire_;
  std::vector<Interval> compared_;
  std::vector<char> copy_;
};

}  // namespace xmp
