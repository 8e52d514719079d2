#pragma once

#include "host/liveness.h"
#include "host/nest.h"

namespace xmp {

/// For a distributed loop that runs as host code: reports each outer scalar that it leaves different on every
/// node and that is read afterward. That is an error for a device loop. A plain loop's may be combined by
/// hand.
class SharedScalars {
 public:
  SharedScalars(Unit& unit, Liveness& liveness) : unit_(unit), liveness_(liveness) {}
  void check(const Placed& placed, const std::vector<NestLoop>& nest);

 private:
  Unit& unit_;
  Liveness& liveness_;
  std::optional<bool> communicatesByHand_;
};

}  // namespace xmp
