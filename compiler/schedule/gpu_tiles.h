#pragma once

#include "schedule/schedule.h"

namespace xmp::ir {

/// Schedules in which a group of threads stages the operands that they share in shared memory. `nest` holds
/// the independent loops with invariant bounds. Empty if threads share nothing that is worth it.
/// A contraction gives each thread a tile in registers; any other sweep gives it one iteration.
std::optional<GpuSchedule> inGpuTiles(Kernel& kernel, const std::vector<Stmt*>& nest);

/// Sets the indices of loops, the last fastest, from a number below the product of their trips, and returns
/// that product.
Expr setIndices(std::span<Stmt* const> loops, const Expr& number, Block& out);

}  // namespace xmp::ir
