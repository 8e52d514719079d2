#include "balance/split.h"

#include <cmath>

namespace xmp {

Interval evenPart(Interval whole, Index parts, Index part) {
  const auto edge = [&](Index at) {
    return whole.begin + (whole.size() / parts * at) + std::min(at, whole.size() % parts);
  };
  return {edge(part), edge(part + 1)};
}

std::vector<Interval> splitIterations(Index count, double ratio, int devices) {
  Index offloaded = devices == 0 ? 0 : std::lround(static_cast<double>(count) * ratio);
  if (devices > 0 && count > 1 && ratio > 0 && ratio < 1)
    offloaded = std::clamp<Index>(offloaded, 1, count - 1);
  std::vector<Interval> shares{{0, count - offloaded}};
  for (int device = 0; device < devices; ++device)
    shares.push_back(evenPart({count - offloaded, count}, devices, device));
  return shares;
}

void RatioTuner::observe(double cpuSeconds, double deviceSeconds) {
  constexpr double kWindowSeconds = 0.005;  // Shorter measurements are mostly noise.
  constexpr double kTolerance = 1.1;        // Moving the split moves data, so it has to pay.
  constexpr double kGrid = 128;             // Few distinct splits cut arrays into few pieces.
  cpuSeconds_ += cpuSeconds;
  deviceSeconds_ += deviceSeconds;
  const auto [faster, slower] = std::minmax(cpuSeconds_, deviceSeconds_);
  if (slower < kWindowSeconds) return;
  if (slower > faster * kTolerance) {
    const double deviceWeight = ratio_ * cpuSeconds_;
    const double balanced = deviceWeight / (deviceWeight + ((1 - ratio_) * deviceSeconds_));
    ratio_ = std::clamp(std::round(balanced * kGrid), 1.0, kGrid - 1) / kGrid;
  }
  cpuSeconds_ = deviceSeconds_ = 0;
}

}  // namespace xmp
