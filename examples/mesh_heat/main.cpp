/* Heat flows through a metal plate with a ceramic disc in it, on an unstructured mesh. The loops follow vectors of
   vectors, call virtual functions in other files, and check their data. `device loop` is the only directive.
   Build with: xmpc++ -O2 main.cpp mesh.cpp material.cpp
   ranks: 1 */
#include <cassert>
#include <cmath>
#include <cstdio>

#include "material.h"
#include "mesh.h"

#ifndef SIDE
#define SIDE 48
#endif
#ifndef STEPS
#define STEPS 20
#endif

class Solver {
 public:
  explicit Solver(const Mesh &mesh) : mesh_(mesh), now_(mesh.size()), next_(mesh.size()) {
    for (int c = 0; c < mesh.size(); c++) {
      const Cell &cell = mesh.cell(c);
      material_.push_back(std::hypot(cell.x - 0.5, cell.y - 0.5) < 0.25 ? ceramic_.get() : metal_.get());
      now_[c] = cell.x < 0.3 ? 10 : 0;
    }
  }

  void step(double dt) {
#pragma xmp device loop
    for (int c = 0; c < mesh_.size(); c++) {
      const Cell &cell = mesh_.cell(c);
      double inflow = 0;
      for (const Face &face : cell.faces) {
        const double own = conductivity(c), other = conductivity(face.neighbour);
        inflow += 2 * own * other / (own + other) * (now_[face.neighbour] - now_[c]) * face.length / face.distance;
      }
      next_[c] = now_[c] + dt * inflow / cell.area;
      assert(std::isfinite(next_[c]));
    }
    now_.swap(next_);
  }

  void print() const {
    double heat = 0, moment = 0;
#pragma xmp device loop reduction(+:heat, moment)
    for (int c = 0; c < mesh_.size(); c++) {
      const Cell &cell = mesh_.cell(c);
      heat += now_[c] * cell.area;
      moment += now_[c] * cell.area * cell.x;
    }
    std::printf("heat %.6f, centred at x = %.6f\n", heat, moment / heat);
  }

 private:
  double conductivity(int c) const { return material_[c]->conductivity(now_[c]); }

  const Mesh &mesh_;
  std::unique_ptr<Material> metal_ = makeMetal(), ceramic_ = makeCeramic();
  std::vector<const Material *> material_;
  std::vector<double> now_, next_;
};

int main() {
  const Mesh mesh(SIDE);
  Solver solver(mesh);
  solver.print();
  for (int step = 0; step < STEPS; step++) solver.step(0.04 / (SIDE * SIDE));
  solver.print();
}
