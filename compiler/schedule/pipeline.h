#pragma once

#include "schedule/schedule.h"

namespace xmp::ir {

struct Form {
  std::string suffix;  ///< Of its symbol.
  CpuSchedule cpu;
  std::optional<GpuSchedule> gpu;
  bool arraysAreApart = false;  ///< What it writes through one array, it uses through no other.
};

/// Everything that the printers need of one device loop.
struct CompiledKernel {
  std::unique_ptr<Kernel> kernel;
  std::string symbol;
  std::string origin;  ///< File and line, for a comment.
  FootprintFunction footprint;
  Expr rowStart;  ///< As findRowStart gives it.
  /// The last is the one to launch. If there are two, the first serves when arrays overlap.
  std::vector<Form> forms;
  bool streams = false;  ///< Its iterations are alike, and so light that memory sets their pace.
  std::string whyNoGpu;  ///< Empty if devices can run it.

  Location where() const { return kernel->body.front().where; }
};

/// Called after each pass and schedule, with its name and its result.
using PassObserver = std::function<void(const std::string&, const Block&)>;

/// Runs the passes and the schedules. Throws UserError or NotAKernel.
CompiledKernel compileKernel(std::unique_ptr<Kernel> kernel, const PassObserver& observe, bool onCpuOnly);

}  // namespace xmp::ir
