#pragma once

#include "general/analysis/accesses.h"
#include "general/symbols.h"

namespace xmp::general {

/// One iteration, in the C that CUDA and OpenCL share.
struct DeviceBody {
  std::string lasting;  ///< Declarations for all of a thread's iterations.
  std::string statements;
  long stackBytes = 0;
  bool isStackUnbounded = false;
};

/// Throws Obstacle.
DeviceBody deviceBodyOf(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols);
/// The whole source for one kind of device.
std::string deviceSourceOf(const Outline& outline, const DeviceBody& body, bool isCuda);

inline constexpr int kGroupThreads = 64;

}  // namespace xmp::general
