#pragma once

#include <functional>
#include <string>
#include <vector>

#include "general/markers.h"

namespace xmp::general {

/// What has become of an outlined loop.
struct Finished {
  Outline outline;
  std::string refusal{};    ///< Unless empty, why it runs in order.
  bool awaitsLink = false;  ///< That is only for want of other files. It has no sources yet.
  std::string obstacle{};   ///< Unless empty, why it runs on CPU workers only.
  std::string descriptor{}, bitcode{}, cuda{},
      openCl{};  ///< The sources. The first is C++. The others may be empty.
};

/// What the reasons follow in warnings.
inline constexpr const char* kInOrder = "the device loop runs in order on one thread of each node: ";
inline constexpr const char* kStays = "this loop stays on OpenMP's threads: ";
inline constexpr const char* kOnCpuOnly = "this loop runs on CPU workers only: ";
inline constexpr const char* kOnAllWorkers = "this loop can run on CPU workers and on devices";
inline constexpr const char* kOnCpuWorkers = "this loop can run on CPU workers only";
inline constexpr const char* kRunsWithOpenMp = "this loop stays on OpenMP's threads";
inline constexpr const char* kRunsInOrder = "this loop runs in order";
/// One of those, or else that it awaits the link.
std::string summaryOf(const Finished& finished);

/// Makes general kernels of the loops in some files, each as exportModule() has made it, that are `wanted`.
/// Unless `isWholeProgram`, other files may be linked with them.
std::vector<Finished> finishKernels(const std::vector<std::string>& files, bool isWholeProgram,
                                    const std::function<bool(const std::string& symbol)>& wanted);

}  // namespace xmp::general
