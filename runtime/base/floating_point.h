#pragma once

#include <cfenv>

namespace xmp {

/// While it lives, this thread's floating-point exceptions do not trap. A kernel computes in lanes whose
/// results it throws away, and the runtime's own estimates may be infinite.
class WithoutTraps {
 public:
  WithoutTraps() : traps_(fegetexcept()) {
    if (traps_ != 0) fedisableexcept(traps_);
  }
  ~WithoutTraps() {
    if (traps_ == 0) return;
    std::feclearexcept(traps_);
    feenableexcept(traps_);
  }
  WithoutTraps(WithoutTraps&&) = delete;

 private:
  int traps_;
};

}  // namespace xmp
