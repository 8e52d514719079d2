#pragma once

#include "ir/walk.h"
#include "slice.h"

namespace xmp::ir {

/// As an xmp_rt_slice.
struct Slice {
  int purpose = XMP_RT_NO_SLICE;
  long reduction = 0;
  std::optional<Block> body;
  Variables told{};         ///< The arrays whose uses it tells of.
  bool onlyStores = false;  ///< It tells of no load, so marks can tell that nothing repeats.
};

/// Those that a kernel needs, once its analysis is done. Throws NotAKernel if its stores need a test that it
/// cannot have.
std::vector<Slice> slicesOf(Kernel& kernel);

/// These have no body if they would not read what the kernel does.
Slice doubtsOf(Kernel& kernel, const Variables& arrays);
Slice pivotsOf(Kernel& kernel, const Variables& arrays);

/// Absent unless some pointer's footprint may have no bounds, and a slice can find them. Subscripts of the
/// `endless` ones come from data.
std::optional<Slice> extentsOf(Kernel& kernel, Variables endless);

}  // namespace xmp::ir
