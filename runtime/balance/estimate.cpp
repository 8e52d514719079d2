#include "balance/estimate.h"

#include <algorithm>
#include <cmath>

namespace xmp {
namespace {

constexpr int kWindow = 24;
constexpr double kLeastChange = 0.15;

}  // namespace

double Estimate::deviation() const { return std::sqrt(variance_); }

void Estimate::doubt(int samples) {
  samples_ = std::min(samples_, samples);
  outlierCount_ = 0;
}

bool Estimate::add(double sample) {
  isKnown_ = true;
  if (samples_ < 2) {
    // Cold caches and other processes only ever add time.
    mean_ = samples_++ == 0 ? sample : std::min(sample, mean_);
    return false;
  }
  const double margin = mean_ * std::clamp(3 * deviation(), kLeastChange, 2 * kLeastChange);
  const double usual = std::clamp(sample, mean_ - margin, mean_ + margin);
  if (usual == sample || (sample > mean_) != (outliers_[0] > mean_)) outlierCount_ = 0;
  if (usual != sample) outliers_[outlierCount_++] = sample;
  if (outlierCount_ == std::ssize(outliers_)) {
    std::ranges::sort(outliers_);
    mean_ = outliers_[1];
    doubt(2);
    return true;
  }
  if (mean_ > 0) variance_ += (std::pow((usual - mean_) / mean_, 2) - variance_) / std::min(samples_ + 1, 12);
  samples_ = std::min(samples_ + 1, kWindow);
  mean_ += (usual - mean_) / samples_;
  return false;
}

}  // namespace xmp
