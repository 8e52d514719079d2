#pragma once

#include <array>
#include <vector>

#include "base/interval.h"

namespace xmp {

inline constexpr int kMostUnknowns = 16;
/// Says that its first number, plus each other times an unknown, is not negative.
using Inequality = std::array<Index, kMostUnknowns + 1>;

/// Looks for integers that satisfy all the inequalities, by Fourier-Motzkin elimination. It works best if the
/// first is one half of an equation. Each step takes from `effort`. False if there are none, or if the effort
/// or 64 bits did not suffice to find them.
bool findsIntegers(std::vector<Inequality> system, int unknowns, long& effort);

inline Index roundedDown(Index dividend, Index divisor) {
  return divisor == 1 ? dividend : (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}

}  // namespace xmp
