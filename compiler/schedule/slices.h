#pragma once

#include "ir/ir.h"
#include "slice.h"

namespace xmp::ir {

/// As an xmp_rt_slice.
struct Slice {
  int purpose = XMP_RT_NO_SLICE;
  long reduction = 0;
  std::optional<Block> body;
};

/// Those that a kernel needs, once its analysis is done. Throws NotAKernel if its stores need a test that it
/// cannot have.
std::vector<Slice> slicesOf(Kernel& kernel);

}  // namespace xmp::ir
