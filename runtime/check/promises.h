#pragma once

#include <map>
#include <optional>

#include "check/access.h"
#include "layout/footprint.h"

namespace xmp {

/// Finds host code that uses replicated data without acquiring it. It keeps the state that a device would
/// have, so it needs no device.
class Promises {
 public:
  /// Around a device loop that may touch these bytes.
  void beginLoop(const Footprint& footprint);
  void endLoop(const Footprint& footprint);
  /// Both are for replicated elements only.
  void noteInLoop(const Access& access);
  void noteOnHost(const Access& access);
  /// The host's copy is made current, and, unless it is only read, the only one.
  void acquire(Interval bytes, xmp_rt_use use);

 private:
  /// An element that a device holds.
  struct Copy {
    Access use;  ///< The loop's.
    size_t hash = 0;
    bool isNewer = false;       ///< Than the host's.
    bool isOverlooked = false;  ///< The host has changed its own since.
    std::optional<Access> hiddenWrite{};
  };
  template <class Visit>
  void forEachIn(Interval bytes, Visit visit);
  [[noreturn]] static void refuseWrite(const Copy& copy);

  std::map<Index, Copy> copies_;
};

}  // namespace xmp
