#pragma once

#include "host/values.h"

namespace xmp {

using ReductionList = host::Typed<xmp_rt_reduction*>;

/// The numbers that put an iteration in the serial order, the most significant first.
std::vector<host::Long> iterationNumbersOf(const Loop& loop);

/// The host code for a loop's reductions. The runtime gets a copy of each scalar, so that the user's variable
/// can stay in a register.
class LoopReductions {
 public:
  explicit LoopReductions(const Loop& loop);

  host::Codes declarations;
  ReductionList list = nullptr;
  host::Codes copyIn;  ///< From the variables to the copies.
  host::Codes copyOut;
  /// For the start of each iteration: notes in which one each variable with locations last changed.
  host::Codes tracking;

 private:
  /// Null unless it is a scalar.
  host::Code copy(const Storage& storage);
  /// `extreme` is the copy of its own variable.
  host::Typed<const xmp_rt_locations*> locationsOf(const Reduced& reduced, const host::Code& extreme);
  template <class T = void>
  host::Typed<T> fresh(const char* stem) {
    return host::own<T>(stem + std::to_string(declarations.size()), placed_.directive.where);
  }

  const Placed& placed_;
  std::vector<host::Long> numbers_;
  host::Typed<long*> iteration_ = host::own<long*>("iteration", placed_.directive.where);
};

}  // namespace xmp
