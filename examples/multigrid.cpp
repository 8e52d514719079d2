/* Poisson's equation by full multigrid. Each grid is an object that owns its arrays, and each is resized whenever the
   solution moves up a level. There is no distributed array: a node's workers share the loops. */
#include <cmath>
#include <cstdio>
#include <vector>

#include "stopwatch.h"

#ifndef LEVELS
#define LEVELS 6
#endif
#ifndef STEPS
#define STEPS 2
#endif

#pragma xmp nodes p[*]

// The unit square in n by n cells, with zeros along the edges.
class Grid {
 public:
  Grid() = default;
  ~Grid() { delete[] scratch_; }
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  void resize(int n) {
    n_ = n;
    u_.assign(at(n, n) + 1, 0.0);
    f_.assign(u_.size(), 0.0);
    delete[] scratch_;
    scratch_ = new double[u_.size()]();
  }

  void take(Grid& other) { u_.swap(other.u_); }

  void setSource() {
#pragma xmp device loop
    for (int i = 1; i < n_; ++i)
      for (int j = 1; j < n_; ++j) f_[at(i, j)] = 2 * M_PI * M_PI * exact(i, j) / n_ / n_;
  }

  // Two sweeps of damped Jacobi.
  void smooth() {
    sweep(scratch_, u_.data());
    sweep(u_.data(), scratch_);
  }

  void restrictResidual(Grid& coarse) {
#pragma xmp device loop
    for (int i = 1; i < n_; ++i)
      for (int j = 1; j < n_; ++j) scratch_[at(i, j)] = residual(u_.data(), i, j);
#pragma xmp device loop
    for (int i = 1; i < coarse.n_; ++i)
      for (int j = 1; j < coarse.n_; ++j) {
        const auto row = [&](int fine) {
          return scratch_[at(fine, 2 * j)] + 0.5 * (scratch_[at(fine, 2 * j - 1)] + scratch_[at(fine, 2 * j + 1)]);
        };
        coarse.f_[coarse.at(i, j)] = row(2 * i) + 0.5 * (row(2 * i - 1) + row(2 * i + 1));
        coarse.u_[coarse.at(i, j)] = 0;
      }
  }

  void addInterpolated(const Grid& coarse) {
#pragma xmp device loop
    for (int i = 1; i < n_; ++i)
      for (int j = 1; j < n_; ++j) {
        const auto row = [&](int near) { return coarse.u_[coarse.at(near, j / 2)] + coarse.u_[coarse.at(near, (j + 1) / 2)]; };
        u_[at(i, j)] += 0.25 * (row(i / 2) + row((i + 1) / 2));
      }
  }

  double error() const {
    double worst = 0;
#pragma xmp device loop reduction(max : worst)
    for (int i = 1; i < n_; ++i)
      for (int j = 1; j < n_; ++j) worst = std::fmax(worst, std::fabs(u_[at(i, j)] - exact(i, j)));
    return worst;
  }

 private:
  long at(int i, int j) const { return static_cast<long>(i) * (n_ + 1) + j; }
  double exact(int i, int j) const { return std::sin(M_PI * i / n_) * std::sin(M_PI * j / n_); }

  double residual(const double* u, int i, int j) const {
    return f_[at(i, j)] + u[at(i - 1, j)] + u[at(i + 1, j)] + u[at(i, j - 1)] + u[at(i, j + 1)] - 4 * u[at(i, j)];
  }

  void sweep(double* to, const double* from) {
#pragma xmp device loop
    for (int i = 1; i < n_; ++i)
      for (int j = 1; j < n_; ++j) to[at(i, j)] = from[at(i, j)] + 0.2 * residual(from, i, j);
  }

  int n_ = 0;
  std::vector<double> u_, f_;
  double* scratch_ = nullptr;
};

// grids[0] is the finest.
static void cycle(Grid* grids, int count) {
  grids[0].smooth();
  if (count > 1) {
    grids[0].restrictResidual(grids[1]);
    cycle(grids + 1, count - 1);
    grids[0].addInterpolated(grids[1]);
  }
  grids[0].smooth();
}

int main() {
  Grid grids[LEVELS], refined;
  const double start = stopwatch();
  for (int levels = 1; levels <= LEVELS; ++levels) {
    refined.resize(1 << levels);
    if (levels > 1) refined.addInterpolated(grids[0]);
    for (int level = 0; level < levels; ++level) grids[level].resize(1 << (levels - level));
    grids[0].take(refined);
    grids[0].setSource();
    for (int step = 0; step < STEPS; ++step) cycle(grids, levels);
  }
  // The five-point stencil itself is off by 0.82 / n^2.
  const double scaled = grids[0].error() * (1L << 2 * LEVELS);
#pragma xmp task on p[0]
  {
    std::fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    std::printf("error %.4f / n^2\n", scaled);
  }
  return scaled > 1;
}
