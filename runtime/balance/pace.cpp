#include "balance/pace.h"

#include <utility>

namespace xmp {

void Pace::add(const Chunk& chunk, bool forgets) {
  const double kept = forgets ? 0 : 0.25;
  work_ = (work_ * kept) + chunk.work;
  seconds_ = (seconds_ * kept) + std::max({chunk.seconds - startUp, chunk.seconds / 2, 1e-9});
  speed = work_ / seconds_;
  largest = std::max(largest, chunk.work);
  if (first_.iterations == 0) first_ = chunk;
}

void Pace::addOfThread(const Chunk& chunk, Index grain) {
  constexpr double kMostGrainCost = 4;  // The time of a grain over that of a single iteration.
  const auto [work, iterations, seconds] = chunk;
  // Two chunks of very different sizes show what it pays for each, such as the packing of an operand.
  if (!isUneven_ && first_.iterations > 0 && work > 16 * first_.work && work > largest)
    startUp = std::clamp(first_.seconds - (seconds * first_.work / work), latency_,
                         std::max(seconds / 4, latency_));
  // Part of a grain says little about the speed of whole ones.
  const double grains = static_cast<double>(iterations) / static_cast<double>(grain);
  if (grains < 1 && hasRunGrain) return;
  add(chunk, grains >= 1 && !hasRunGrain);
  hasRunGrain = grains >= 1;
  shortest = work / speed / std::max(grains, 1 / kMostGrainCost);
}

void Pace::addOfDevice(const Chunk& chunk, double computing, double fill, double common, double most) {
  const auto [work, iterations, seconds] = chunk;
  const bool isFirst = first_.iterations == 0;
  // The first chunk also paid for the upload of whatever all iterations read.
  add(chunk, peak > 0 && !isUneven_);
  const double kernel = computing > 0 ? computing - std::exchange(computing_, computing) : seconds;
  const double recurring = kernel + ((1 - common) * std::max(seconds - startUp - kernel, 0.0));
  shortest = kernel * std::min(std::max(fill / work, 1 / static_cast<double>(iterations)), 1.0);
  peak = isFirst ? std::min(work / std::max(recurring, 1e-9), most) : 0;
  speed = std::min(speed, most);
}

}  // namespace xmp
