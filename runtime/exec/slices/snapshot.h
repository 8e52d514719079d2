#pragma once

#include "exec/workers.h"

namespace xmp {

/// The CPU workers share a long comparison.
bool isSameAsCopy(CpuPool& cpus, Interval bytes, const char* copy);

/// A copy of some of the program's memory, by which to tell whether that has changed.
class Snapshot {
 public:
  /// The caller holds the gate, for both.
  Snapshot(Workers& workers, Interval bytes);
  /// It compares only the bytes that no device has held all along.
  bool holds(Workers& workers);

  Interval bytes() const { return bytes_; }

 private:
  bool isSame(Workers& workers, Interval part) const;

  Interval bytes_;
  std::vector<char> copy_;
  long version_ = 0;  ///< Of the bytes' storage, when they were last compared.
};

}  // namespace xmp
