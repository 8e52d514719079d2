#pragma once

#include "host/device_loop.h"

namespace xmp {

/// The host code that a launch needs for the subscripts that unwrapSubscripts() has changed.
struct KernelGuards {
  /// `name` starts the names of what this declares, and `loopReductions` is C for the loop's own.
  KernelGuards(Unit& unit, const Placed& placed, const DeviceKernel& kernel, const std::string& name,
               std::string loopReductions);

  std::string declarations;  ///< They must last as long as the loop's reductions.
  std::string reductions;    ///< C for all that the kernel has.
  std::string wraps;         ///< Continues a condition with `&&`: whether the periodic shadows are filled.
  std::string after;         ///< Statements after the launch.
};

}  // namespace xmp
