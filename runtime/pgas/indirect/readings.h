#pragma once

#include <list>
#include <map>

#include "memory/protection.h"

namespace xmp::indirect {

/// The memory that an inspector has loaded from: for each of its expressions, a range in each object.
class Readings {
 public:
  Readings(int count, const Protection& protection)
      : recent_(count), expressions_(count), protection_(protection) {}

  xmp_rt_reading* recent() { return recent_.data(); }
  /// As xmp_rt_indirect_load_elsewhere.
  Index load(xmp_rt_reading& reading, Interval bytes);
  /// In the order of the expressions.
  std::vector<Interval> ranges();

 private:
  struct Expression {
    Index bytes = 0;                   ///< Of each load. 0 before the first.
    Interval object;                   ///< That of the recent loads.
    std::map<Index, Interval> ranges;  ///< By their objects' starts.
  };

  void settle(size_t number);
  /// A page, if nothing more is known. Empty if the bytes cannot be read.
  Interval objectAround(Interval bytes);

  std::vector<xmp_rt_reading> recent_;
  std::vector<Expression> expressions_;
  const Protection& protection_;
  std::vector<Interval> readable_;
  std::list<std::vector<std::max_align_t>> zeros_;
};

}  // namespace xmp::indirect
