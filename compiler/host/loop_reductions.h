#pragma once

#include "host/nest.h"
#include "host/operands.h"

namespace xmp {

/// C for the numbers that put an iteration in the serial order, the most significant first.
std::vector<std::string> iterationNumbersOf(const Unit& unit, const Placed& placed,
                                            const std::vector<NestLoop>& nest);

/// The host code for a loop's reductions. The runtime gets a copy of each scalar, so that the user's variable
/// can stay in a register. Those with locations come last.
class LoopReductions {
 public:
  /// `name` starts the names of what this declares. Throws UserError.
  LoopReductions(Unit& unit, const Mapping& mapping, const Placed& placed, const std::vector<NestLoop>& nest,
                 const std::string& name);

  std::string declarations;
  std::string list = "0";  ///< A pointer to the xmp_rt_reductions.
  std::string copyIn;      ///< From the variables to the copies.
  std::string copyOut;
  /// For the start of each iteration: notes in which one each variable with locations last changed.
  std::string tracking;

 private:
  std::string nanStartText(const ReductionItem& reduction, const Storage& storage, size_t number) const;
  unsigned nestedAxes(const Item& item) const;
  /// Makes a scalar's storage that of a copy. Returns C for whether the two differ, and for assigning to the
  /// copy.
  std::pair<std::string, std::string> copy(const Item& item, Storage& storage);
  std::string locationsOf(const ReductionItem& reduction, Storage& storage);

  Unit& unit_;
  const Mapping& mapping_;
  const Placed& placed_;
  std::string name_;
  std::vector<std::string> counters_;  ///< Ascending in the serial order.
  int copies_ = 0, tracked_ = 0;
};

}  // namespace xmp
