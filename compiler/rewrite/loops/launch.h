#pragma once

#include "host/editor.h"
#include "rewrite/loops/device_kernel.h"
#include "rewrite/loops/reductions.h"

namespace xmp {

/// What a launch takes from the loop's own host code.
struct LaunchOperands {
  host::Bounds iterations;  ///< This node's. In a cyclic dimension, they count its own indices.
  ReductionList reductions;
  bool mayWait = false;  ///< As mayRunTogether() says of it and the next.
  bool isChecked = false;
};

/// Where the footprint has tests, the launch's statements set this to whether they held.
inline const host::Int kHasRun = host::own<int>("has_run");

/// The statements that run the kernel.
host::Code launchOf(const Loop& loop, const DeviceKernel& kernel, const LaunchOperands& operands,
                    host::Editor& editor);

/// Evaluates a `cost` clause for each of this node's iterations. All is null if there is none.
struct Costs {
  Costs(const Placed& placed, const NestLoop& shared, const host::Bounds& iterations);

  host::Codes declarations;
  host::Code evaluation;
  host::Typed<double*> list = nullptr;
};

/// Those of a launch that its directive's clauses do not give.
struct LaunchMembers {
  host::Typed<const xmp_rt_kernel*> kernel = nullptr;
  host::Bounds iterations;
  std::vector<host::Typed<const void*>> values{};
  std::vector<host::Typed<xmp_rt_memory>> arrays{};
  ReductionList reductions;
  std::vector<host::Int> windows{};
  host::Typed<double*> costs;
};
host::Typed<xmp_rt_launch> launchRecordOf(const Placed& placed, const LaunchMembers& own);

/// The address of an argument that is Memory, or a Value that has one.
host::Pointer startOf(const Placed& placed, const Binding& binding);
/// A pointer to a temporary that holds a value, converted.
host::Typed<const void*> copyOf(ir::Type type, const host::Code& value);

}  // namespace xmp
