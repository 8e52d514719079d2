#pragma once

#include "schedule/schedule.h"

namespace xmp::ir {

/// Everything that the printers need of one device loop.
struct CompiledKernel {
  std::unique_ptr<Kernel> kernel;
  std::string symbol;
  std::string origin;  ///< File and line, for a comment.
  Survey survey;
  CpuSchedule cpu;
  std::optional<CpuSchedule> cpuOverlapping;
  std::optional<GpuSchedule> gpu;
  std::optional<NotAKernel> whyNoGpu;
};

/// Called with a pass's name after that pass.
using PassObserver = std::function<void(const std::string&, const Block&)>;

/// Runs the passes and the schedules. Throws UserError or NotAKernel.
CompiledKernel compileKernel(std::unique_ptr<Kernel> kernel, const PassObserver& observe);

}  // namespace xmp::ir
