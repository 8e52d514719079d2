#pragma once

#include <span>

#include "base/reduction.h"

namespace xmp {

/// The elements of a reduction variable, each with its locations, as records of bytes.
class Records {
 public:
  /// The variables must live as long as this does.
  explicit Records(const xmp_rt_reduction& reduction);

  Index recordBytes() const { return recordBytes_; }
  std::vector<char> read() const;
  void write(std::span<const char> records) const;
  /// Folds `count` records into as many others.
  void combine(char* whole, const char* part, Index count) const;

 private:
  template <class Visit>
  void forEachField(Visit visit) const;
  bool beats(const char* record, const char* other) const;

  xmp_rt_reduction reduction_;
  std::vector<xmp_rt_values> fields_;  ///< The variable first. `count` is of one record.
  bool prefersGreatest_ = false;
  Index recordBytes_ = 0;
};

}  // namespace xmp
