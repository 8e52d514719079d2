/* Directives in namespaces, templates and lambdas, with distributed arrays. */
#include <complex>
#include <cstdio>
#include <vector>

namespace grid {
constexpr int kRows = 24, kColumns = 10;
double u[kRows][kColumns];
#pragma xmp nodes p[*]
#pragma xmp template t[kRows][kColumns], line[kRows]
#pragma xmp distribute t[*][block] onto p
#pragma xmp distribute line[cyclic] onto p
#pragma xmp align u[i][j] with t[i][j]
#pragma xmp shadow u[0][1]

template <class Function>
void forEach(Function&& function) {
#pragma xmp device loop on t[i][j]
  for (int i = 0; i < kRows; ++i)
    for (int j = 0; j < kColumns; ++j) u[i][j] = function(i, j);
}

template <class Unused>
void neverCalled(int i) {
#pragma xmp task on t[0][0]
  u[i][0] = Unused(u[0][i]);
}
}  // namespace grid

namespace {
struct Scale {
  double by;
  double operator()(int i, int j) const { return by * grid::u[i][j]; }
};

double total() {
  double sum = 0;
#pragma xmp reflect (grid::u)
#pragma xmp loop on grid::t[i][j] reduction(+:sum)
  for (int i = 0; i < grid::kRows; ++i)
    for (int j = 1; j < grid::kColumns; ++j) sum += ::grid::u[i][j - 1] * j;
  return sum;
}
}  // namespace

template <class T, int Step>
struct Series {
  T sum(int n) const;
  T first;
};

template <class U, int Stride>
U Series<U, Stride>::sum(int n) const {
  using namespace grid;
  U terms[kRows], result = U();
#pragma xmp align terms[i] with line[i]
#pragma xmp device loop on line[i]
  for (int i = 0; i < n; i += Stride) {
    if constexpr (Stride == 1) {
      terms[i] = first * U(i);
    } else {
      terms[i] = first + U(i);
    }
  }
#pragma xmp device loop on line[i] reduction(+:result)
  for (int i = 0; i < n; i += Stride) result += terms[i];
  return result;
}

template <class T>
T last(std::vector<T>& values) {
#pragma xmp device loop
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = T(i) / 2;
  values[1] += 1;
  return values.back() + values[1];
}

static double lambdas() {
  using grid::u;
  constexpr int n = 30;
  double local[n] = {}, sum = 0, shift = 1;
#pragma xmp template own[n]
#pragma xmp distribute own[block] onto grid::p
#pragma xmp align local[i] with own[i]
  const auto fill = [&local](auto value) {
#pragma xmp device loop on own[i]
    for (int i = 0; i < n; ++i) local[i] += value * i / 2;
  };
  fill(3);
  fill(0.5);
  const auto add = [&](double term) { sum += term; };
  const auto shifted = [=](int i) { return i + shift; };
  shift = 100;
#pragma xmp device loop on own[i] reduction(+:sum)
  for (int i = 0; i < n; ++i) {
    const auto twice = [&, i](double x) { return 2 * x + local[i]; };
    add(twice(shifted(i)) + shift + sizeof u / sizeof(decltype(u[0][0])));
  }
  return sum;
}

int main() {
  std::vector<double> weights{1, 2, 3};
  const int offset = weights.size();
  grid::forEach([](int i, int j) { return i + 0.5 * j; });
  const double first = total();
  grid::forEach([&](int i, int j) { return grid::u[i][j] * weights[j % 3] + offset; });
  grid::forEach(Scale{0.25});
  const double second = total();
  const double sums = Series<double, 1>{1.5}.sum(20) + Series<float, 3>{0.5F}.sum(24) + Series<long, 3>{2}.sum(22);
  const std::complex<double> z = Series<std::complex<double>, 2>{{1, 2}}.sum(9);
  std::vector<int> integers(40);
  std::vector<double> reals(40);
  const double ends = last(integers) + last(reals), nested = lambdas();
#pragma xmp task on grid::p[0]
  std::printf("%.2f %.2f %.2f %.1f %.1f %.1f %.2f\n", first, second, sums, z.real(), z.imag(), ends, nested);
}
