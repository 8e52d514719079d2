#pragma once

#include "general/analysis/accesses.h"
#include "general/symbols.h"

namespace xmp::general {

/// As in xmp_rt_general_kernel.
struct AddressProgram {
  struct Entry {
    int kind = 0, addresses = 0, bytes = 0, test = 0;
    std::string name;
    auto operator<=>(const Entry&) const = default;
  };
  std::vector<xmp_rt_step> steps;
  std::set<Entry> accesses;
};

AddressProgram addressProgramOf(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols);

}  // namespace xmp::general
