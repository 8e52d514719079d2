/* Packs, folds, deduced types, comparisons, literals and namespace lookup. flags: -std=c++20 */
#include <algorithm>
#include <compare>
#include <complex>
#include <cstdio>
#include <limits>

using namespace std::complex_literals;

constexpr int kSize = 24;

namespace coarse {
#pragma xmp nodes p[*]
#pragma xmp template t[kSize]
#pragma xmp distribute t[block] onto p
}  // namespace coarse
namespace other {
#pragma xmp template t[kSize + 9]
#pragma xmp distribute t[cyclic] onto coarse::p
}  // namespace other
namespace grid = coarse;

static double values[kSize], spread[kSize];
#pragma xmp align spread[i] with grid::t[i]

struct Version {
  int major;
  double minor;
  auto operator<=>(const Version&) const = default;
};

template <class... Terms>
static void fill(Terms... terms) {
#pragma xmp device loop
  for (int i = 0; i < kSize; i++) values[i] = (terms + ... + i);
}

template <class Factor>
static void scale(Factor&& factor) {
#pragma xmp device loop
  for (int i = 0; i < kSize; i++) values[i] *= factor;
}

template <class... Positions>
static double bump(Positions... positions) {
  (fill(positions, 0.5), ...);
  ((values[positions] += 1), ...);
  scale(3.0);
  return (... + values[positions]);
}

static double total(double (&part)[kSize]) {
  using namespace coarse;
#pragma xmp align part[i] with t[i]
  double sum = 0;
#pragma xmp device loop on t[i]
  for (int i = 0; i < kSize; i++) part[i] += static_cast<double>(sizeof part) / sizeof part[0];
#pragma xmp loop on t[i] reduction(+ : sum)
  for (auto i = 0; i < kSize; i++) sum += part[i];
  return sum;
}

int main() {
  double seen[5];
  double factor = 2;
  fill(1, 2.5);
  scale(factor);
  seen[0] = values[3];
  fill(1, 2);
  seen[1] = values[3];
  seen[2] = bump(1, 2, 7) + bump(4);
#pragma xmp loop on grid::t[i]
  for (auto i = 0L; i < kSize; i++) spread[i] = static_cast<double>(i);
  seen[3] = total(spread);

  double sum = 0;
#pragma xmp device loop reduction(+ : sum)
  for (int i = 0; i < kSize; i++) {
    const Version own{i / 4, i % 5 == 0 ? std::numeric_limits<double>::quiet_NaN() : i % 4};
    const Version fixed{2, 1};
    const std::complex<double> turned = 0.5i * static_cast<double>(i);
    const double& least = std::min(values[i], factor);
    sum += i * ((own < fixed ? 1 : 0) + (own >= fixed ? 2 : 0) + ((i <=> 4) == 0 ? 4 : 0)) + least +
           std::pow(turned, std::complex<double>(2, 0)).real();
  }
  seen[4] = sum;
#pragma xmp task on grid::p[0]
  for (const double each : seen) std::printf("%.6f\n", each);
}
