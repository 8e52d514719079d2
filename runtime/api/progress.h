#pragma once

#include <functional>

#include "abi.h"
#include "core/exit_gate.h"

namespace xmp {

/// How far this node has come, for the failures that no directive notices by itself.
class Progress {
 public:
  /// Collective. From now on, the job ends with a message if memory runs out, or if a node leaves while
  /// others wait for it.
  void watch(ExitGate& gate);
  void reach(const xmp_rt_site* site) { latest_ = site != nullptr ? site : latest_; }
  /// Collective, at exit. Calls `whenEarly` if this node has succeeded and the others go on.
  void leave(int status, const std::function<void()>& whenEarly) const;

 private:
  const xmp_rt_site* latest_ = nullptr;
};

}  // namespace xmp
