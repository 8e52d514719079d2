#pragma once

#include <algorithm>

#include "schedule/dependence_test.h"
#include "schedule/schedule.h"
#include "schedule/slices.h"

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
  std::vector<Slice> slices;
  std::optional<DependenceTest> dependenceTest;
  std::optional<Slice> extents;
  Expr rowStart;  ///< As findRowStart gives it.
  Expr work;      ///< As workFormulaOf gives it.
  /// The last is the one to launch. If there are two, the first serves when arrays overlap.
  std::vector<Form> forms;
  bool needsBlocks = false;  ///< Only their bounds can show that its arrays are apart.
  bool streams = false;      ///< Its iterations are alike, and so light that memory sets their pace.
  bool crossesRows = false;  ///< Each iteration stores only a few elements of a row.
  std::string whyNoGpu;      ///< Empty if devices can run it.

  /// Whether the runtime may call a launch off, once it has the arguments.
  bool isTested() const { return testsSubscripts() || dependenceTest; }
  bool testsSubscripts() const {
    return footprint.hasTests || std::ranges::count(slices, XMP_RT_SCATTERS, &Slice::purpose) > 0;
  }
  /// Those of its list, and then those that stand alone.
  std::vector<const Slice*> allSlices() const;
  Location where() const { return kernel->body.front().where; }
};

/// Called after each pass and schedule, with its name and its result.
using PassObserver = std::function<void(const std::string&, const Block&)>;

/// Runs the passes and the schedules. Throws UserError or NotAKernel.
CompiledKernel compileKernel(std::unique_ptr<Kernel> kernel, const PassObserver& observe, bool onCpuOnly);

}  // namespace xmp::ir
