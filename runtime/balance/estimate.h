#pragma once

#include <array>

namespace xmp {

/// The level of a noisy time. A spike hardly moves it, and a lasting change replaces it.
class Estimate {
 public:
  bool isKnown() const { return isKnown_; }
  /// 0 until it is known.
  double value() const { return mean_; }
  int samples() const { return samples_; }
  /// Of one sample, over the value.
  double deviation() const;

  /// Returns whether the level has changed.
  bool add(double sample);
  /// Keeps the value, but lets it count for no more than this many samples.
  void doubt(int samples);

 private:
  bool isKnown_ = false;
  double mean_ = 0;
  int samples_ = 0;
  double variance_ = 0.01 * 0.01;
  std::array<double, 3> outliers_{};  ///< The latest samples, all on one side.
  int outlierCount_ = 0;
};

}  // namespace xmp
