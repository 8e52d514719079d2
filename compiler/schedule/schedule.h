#pragma once

#include "ir/walk.h"

/// From a kernel to the code that one kind of worker runs.
namespace xmp::ir {

struct Schedule {
  Block body;
  std::string summary;  ///< What was done to the loop, for a comment.
};

struct CpuSchedule : Schedule {
  long laneBytes = 8;  ///< The size of one lane, which with the processor's vectors decides the Builtin `W`.
  long grain = 1;      ///< As in xmp_rt_kernel.
  bool isTiled = false;
  bool races = false;  ///< It uses a Race of race.hpp, by the name `race`.
};

struct GpuSchedule : Schedule {
  Expr across, down;  ///< The iterations that the grid's two axes can run at once.
  int groupThreads = 0;
  int groupWidth = 0;  ///< As in xmp_rt_kernel.
  /// That a multiprocessor must have registers for. With 0, ptxas chooses, and may spill a few to fit one
  /// more.
  int leastGroups = 1;
  bool usesMatrixUnits = false;
  bool addsInAnyOrder = false;  ///< As in xmp_rt_kernel.
};

/// One thread's iterations: in SIMD lanes and register tiles where they pay, else as written. A form that
/// `isRare` is not worth the time to compile those.
CpuSchedule scheduleCpu(Kernel& kernel, bool isRare);

/// One device thread's iterations, and its group's part of each reduction.
GpuSchedule scheduleGpu(Kernel& kernel);

/// Code that computes a footprint with footprint.hpp: the bytes that the iterations from `first` to `end` may
/// touch.
struct FootprintFunction {
  Block body;
  int touches = 0;
  std::vector<std::pair<const Variable*, Location>>
      endless{};          ///< Pointers with a subscript that has no bounds.
  bool hasTests = false;  ///< Of subscripts that may leave the node's part.
};
FootprintFunction makeFootprintFunction(Kernel& kernel);

}  // namespace xmp::ir
