/* Conjugate gradients for Poisson's equation on a square, in C++. Each field owns its node's rows, and one template
   holds the device loop that every update shares. */
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "stopwatch.h"

#ifdef _XCALABLEMP
#include <xmp.h>
#define ALLOCATE(array, rows) xmp_malloc(xmp_desc_of(array), rows)
#else
#define ALLOCATE(array, rows) std::calloc(rows, sizeof *array)
#endif

#ifndef N
#define N 66
#endif
#ifndef STEPS
#define STEPS 25
#endif

namespace poisson {

constexpr int kSize = N;

#pragma xmp nodes p[*]
#pragma xmp template t[kSize]
#pragma xmp distribute t[block] onto p

// Zero along the edges.
class Field {
 public:
  Field();
  ~Field() { std::free(values_); }
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;

  double operator()(int i, int j) const;
  double laplacian(int i, int j) const;
  void reflect();
  template <class Function>
  void assign(const Function& value);

 private:
  double (*values_)[kSize];
};

#pragma xmp align Field.values_[i][*] with t[i]
#pragma xmp shadow Field.values_[1][0]

Field::Field() : values_(static_cast<double (*)[kSize]>(ALLOCATE(values_, kSize))) {}

double Field::operator()(int i, int j) const { return values_[i][j]; }

double Field::laplacian(int i, int j) const {
  return 4 * values_[i][j] - values_[i - 1][j] - values_[i + 1][j] - values_[i][j - 1] - values_[i][j + 1];
}

void Field::reflect() {
#pragma xmp reflect (values_)
}

template <class Function>
void Field::assign(const Function& value) {
#pragma xmp device loop (i, j) on t[i]
  for (int i = 1; i < kSize - 1; ++i)
    for (int j = 1; j < kSize - 1; ++j) values_[i][j] = value(i, j);
}

double dot(const Field& x, const Field& y) {
  double sum = 0;
#pragma xmp device loop (i, j) on t[i] reduction(+:sum)
  for (int i = 1; i < kSize - 1; ++i)
    for (int j = 1; j < kSize - 1; ++j) sum += x(i, j) * y(i, j);
  return sum;
}

// Improves x, which starts at zero, and returns the norm of the residual that it leaves in r.
double solve(Field& x, Field& r, int steps) {
  Field direction, image;
  direction.assign([&](int i, int j) { return r(i, j); });
  double squares = dot(r, r);
  for (int step = 0; step < steps; ++step) {
    direction.reflect();
    image.assign([&](int i, int j) { return direction.laplacian(i, j); });
    const double alpha = squares / dot(direction, image);
    x.assign([&](int i, int j) { return x(i, j) + alpha * direction(i, j); });
    r.assign([&](int i, int j) { return r(i, j) - alpha * image(i, j); });
    const double before = squares;
    squares = dot(r, r);
    direction.assign([&, beta = squares / before](int i, int j) { return r(i, j) + beta * direction(i, j); });
  }
  return std::sqrt(squares);
}

}  // namespace poisson

int main() {
  poisson::Field solution, residual;
  residual.assign([](int i, int j) { return std::sin(0.3 * i) + (i * j % 7) * 0.1; });
  const double start = stopwatch();
  const double norm = poisson::solve(solution, residual, STEPS);
  const double checksum = dot(solution, solution);
#pragma xmp task on poisson::p[0]
  {
    std::fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    std::printf("residual %.8e checksum %.8e\n", norm, checksum);
  }
}
