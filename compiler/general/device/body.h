#pragma once

#include "general/analysis/accesses.h"
#include "general/symbols.h"

namespace xmp::general {

/// One iteration, in the C that CUDA, OpenCL and C++ share.
struct DeviceBody {
  std::string lasting;  ///< Declarations for all of a thread's iterations.
  std::string statements;
  long stackBytes = 0;
  bool isStackUnbounded = false;
};

/// Throws Obstacle.
DeviceBody deviceBodyOf(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols);
/// The last is a lender's CPU workers.
enum class DeviceKind { Cuda, OpenCl, Cpu };
/// The whole source for one kind of device.
std::string deviceSourceOf(const Outline& outline, const DeviceBody& body, DeviceKind kind);

inline constexpr int kGroupThreads = 64;

}  // namespace xmp::general
