#pragma once

#include <memory>

class Material {
 public:
  virtual ~Material() = default;
  virtual double conductivity(double temperature) const = 0;
};

std::unique_ptr<Material> makeMetal();
std::unique_ptr<Material> makeCeramic();
