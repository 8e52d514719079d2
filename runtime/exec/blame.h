#pragma once

#include <array>
#include <map>

#include "base/report/report.h"

namespace xmp {

/// Return addresses, innermost first. The rest are null.
using Callers = std::array<void*, 24>;

/// Which of the program's functions have made data move, by using it on the host.
class Blame {
 public:
  void add(const Callers& callers, const HostTraffic& traffic);
  /// By the functions' names.
  std::map<std::string, HostTraffic> totals() const;

 private:
  std::map<Index, HostTraffic> byAddress_;
};

}  // namespace xmp
