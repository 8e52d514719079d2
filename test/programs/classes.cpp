/* C++ in device loops: members, references, operators, containers, complex numbers and awkward layouts. */
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <iomanip>
#include <iostream>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <vector>

#pragma xmp nodes p[*]

struct Vec {
  double x = 0, y = 0;
  Vec() = default;
  Vec(double first, double second) : x(first), y(second) {}
  Vec& operator+=(const Vec& other) {
    x += other.x;
    y += other.y;
    return *this;
  }
  double norm() const { return std::sqrt(x * x + y * y); }
};
static Vec operator+(Vec left, const Vec& right) { return left += right; }
static Vec operator*(double scale, const Vec& v) { return {scale * v.x, scale * v.y}; }

enum class Kind : char { local, global };
struct Tagged {
  Kind half = Kind::local;
};
struct alignas(32) Body : Tagged, Vec {
  std::array<float, 3> kernel{};
  bool constant = false;
};

static double dot(std::span<const double> left, const std::vector<double>& right, std::size_t shift) {
  double sum = 0;
  for (std::size_t k = 0; k < left.size(); ++k) sum += left[k] * right[k + shift];
  return sum;
}

class Heat {
 public:
  explicit Heat(int n) : n_(n), now_(n), next_(n), source_(new double[n]) {
#pragma xmp device loop
    for (int i = 0; i < n_; ++i) source_[i] = now_[i] = std::sin(i * 0.3);
  }
  virtual ~Heat() = default;

  void step() {
#pragma xmp device loop
    for (std::size_t i = 1; i < now_.size() - 1; ++i) next_[i] = std::clamp(at(i - 1) + at(i + 1), -kLimit, kLimit) / 2 + rate_ * source_[i];
    now_.swap(next_);
    now_[3] += 0.25;
  }
  double energy() {
    energy_ = 0;
#pragma xmp device loop reduction(+:energy_) private(square_)
    for (int i{0}; i < n_; ++i) {
      square_ = std::pow(std::abs(now_[i]), 2);
      energy_ += std::max({square_, 0.01, rate_});
    }
    return energy_;
  }

 private:
  static constexpr double kLimit = 1.5;
  const double& at(std::size_t i) const { return now_[i]; }

  int n_;
  double rate_ = 0.02, energy_ = 0, square_ = 0;
  std::vector<double> now_, next_;
  std::unique_ptr<double[]> source_;
};

static std::vector<double> ramp(int n) {
  std::vector<double> values(n);
#pragma xmp device loop
  for (int i = 0; i < n; ++i) values[i] = i * 0.5;
  return values;
}

static void throwing(std::vector<double>& values, int& count) {
#pragma xmp device loop reduction(+:count)
  for (auto i = 0U; i < values.size(); ++i) count += (values[i] += 1) > 10;
  throw std::runtime_error("done");
}

static void bodies() {
  std::vector<Body> all(37);
  std::array<int, 4> bins{};
  const Vec wind(0.5, -1);
#pragma xmp device loop reduction(+:bins)
  for (int i = 0; i < 37; ++i) {
    Body& body = all[i];
    Vec& place = body;
    place += i * wind + Vec(1, 2);
    body.half = i % 3 ? Kind::global : Kind::local;
    for (float& each : body.kernel) each = static_cast<float>(body.norm());
    auto [low, high] = std::pair(i, 36 - i);
    if (low > high) std::swap(low, high);
    body.constant = low < 5;
    bins[low % 4] += 1;
  }
  double sum = 0;
  for (const Body& body : all) sum += body.half == Kind::global ? body.kernel[2] + body.constant : body.y;
#pragma xmp task on p[0]
  std::printf("%.3f %d %d\n", sum, bins[0], bins[3]);
}

static void waves() {
  using Complex = std::complex<double>;
  std::vector<Complex> z(50);
  const Complex turn = std::polar(1.0, 0.2);
  Complex sum(1, 1);
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < 50; ++i) {
    z[i] = std::exp(Complex(0, i)) * turn / Complex(2, -i) + 1.0;
    sum += std::conj(z[i]) * std::abs(z[i]) + std::norm(z[i]);
  }
#pragma xmp task on p[0]
  std::cout << std::fixed << std::setprecision(8) << sum.real() << ' ' << sum.imag() << ' ' << z[7].imag() << std::endl;
}

int main() {
  Heat small(20), large(90);
  for (int step : {1, 2, 3}) {
    small.step();
    for (int k = 0; k < step; ++k) large.step();
  }
  std::vector<double> values = ramp(64), windows(60);
  const std::array<double, 4> taps{1, -2, 3, 0.5};
  const std::vector<int> index{5, 1, 60, 33};
  int count = 0;
  try {
    throwing(values, count);
  } catch (const std::runtime_error&) {
    values[2] = -values[63];
  }
#pragma xmp device loop
  for (std::size_t i = 0; i < windows.size(); ++i) windows[i] = dot(taps, values, i) + values[index[i % 4]];
  values.resize(4000, 1);
  const double sum = std::accumulate(windows.begin(), windows.end(), 0.0), energies = small.energy() + large.energy();
#pragma xmp task on p[0]
  std::printf("%.6f %.3f %d %.1f\n", energies, sum, count, values[9]);
  bodies();
  waves();
}
