#include "material.h"

#include <cstdio>
#include <cstdlib>

namespace {

class Metal : public Material {
  double conductivity(double temperature) const override { return 1 / (1 + 0.1 * temperature); }
};

class Ceramic : public Material {
  double conductivity(double temperature) const override {
    if (temperature > kMelting) {
      std::fprintf(stderr, "the ceramic melts at %g\n", temperature);
      std::exit(2);
    }
    return 0.1 + 0.02 * temperature;
  }
  static constexpr double kMelting = 20;
};

}  // namespace

std::unique_ptr<Material> makeMetal() { return std::make_unique<Metal>(); }
std::unique_ptr<Material> makeCeramic() { return std::make_unique<Ceramic>(); }
