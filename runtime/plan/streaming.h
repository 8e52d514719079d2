// A share that does not fit on its device passes through it in windows.
#pragma once

#include "memory/room.h"
#include "plan/footprint_analysis.h"

namespace xmp {

/// Some of a share's iterations, and what they use of the storages that pass through.
struct StreamedWindow {
  Interval iterations;
  std::vector<Need> needs;
};

/// Cuts a share into windows, and makes room for them. What all iterations use, and what is small, stays on
/// the device. Empty if no cut fits.
std::vector<StreamedWindow> makeWindows(Residency& residency, const FootprintAnalysis& footprints,
                                        size_t device, const Share& share);

}  // namespace xmp
