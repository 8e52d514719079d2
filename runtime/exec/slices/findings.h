#pragma once

#include <unordered_map>

#include "exec/slices/running.h"
#include "exec/slices/snapshot.h"

namespace xmp {

/// What a slice has found, before its kernel runs.
struct Finding {
  int array = -1;                     ///< One in which iterations meet.
  std::map<int, Interval> extents{};  ///< By array: the bytes from the first that is used to the last.
};

/// Keeps what one slice has found in each of its launches, until something that it read changes.
class KeptFindings {
 public:
  /// Only the main thread may call it.
  static KeptFindings& of(const xmp_rt_slice& slice);

  /// `find` runs the slice. Absent if the kernel overwrites what the slice reads. The caller holds the gate,
  /// and has acquired the values.
  std::optional<Finding> get(Workers& workers, const xmp_rt_launch& request,
                             const std::function<Finding()>& find);

  int misses = 0;  ///< How many launches in a row have had to run the slice.

 private:
  struct Input {
    Snapshot snapshot;
    long version = 0;
  };

  explicit KeptFindings(const xmp_rt_slice& slice) : slice_(slice) {}
  /// It stays the same until the bytes change.
  long versionOf(Workers& workers, Interval bytes);

  const xmp_rt_slice& slice_;
  std::map<std::pair<Index, Index>, Input> inputs_;
  std::unordered_map<std::string, Finding> findings_;  ///< By the arguments, and the versions of the inputs.
  Index bytes_ = 0;                                    ///< Of the inputs.
  long versions_ = 0;
};

}  // namespace xmp
