#include "balance/pace.h"

#include <cmath>

#include "balance/team.h"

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
  const auto [work, iterations, seconds, kernel] = chunk;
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

void Pace::addOfDevice(const Chunk& chunk, double fill, double common, double most) {
  const auto [work, iterations, seconds, kernel] = chunk;
  const bool isFirst = first_.iterations == 0;
  // If a far larger chunk was hardly faster, so will the next be.
  if (!isFirst && !isUneven_ && work > 4 * largest)
    headroom = std::clamp(std::pow(work / kernel / kernelSpeed, 2), 1.0, headroom);
  kernelSpeed = work / kernel;
  // The first chunk also paid for the upload of whatever all iterations read.
  add(chunk, peak > 0 && !isUneven_);
  const double recurring = kernel + ((1 - common) * std::max(seconds - startUp - kernel, 0.0));
  shortest = kernel * std::min(std::max(fill / work, 1 / static_cast<double>(iterations)), 1.0);
  peak = isFirst ? std::min(work / recurring, most) : 0;
  isUploadBound = recurring > 2 * kernel;
  speed = std::min(speed, most);
}

}  // namespace xmp
