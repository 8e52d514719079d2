#pragma once

#include <random>

/// Seeded, so that a failure repeats.
class Random {
 public:
  /// Both ends are included.
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }
  bool coin() { return between(0, 1) == 1; }

 private:
  std::mt19937 engine_{2012};
};
