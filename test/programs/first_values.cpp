/* What private copies start with and leave, and the constants that only gcc works out. ranks: 1 */
#include <cmath>
#include <cstdio>

constexpr int kCount = 100;
constexpr double kPi = std::acos(-1.0);
static_assert(kPi == 0x1.921fb54442d18p+1);
static_assert(4 * atan(1.0) == 0x1.921fb54442d18p+1);
static_assert(std::atan2(0.0, -1.0) == kPi && std::atan2(-1.0, 3.0) == -0x1.4978fa3269ee1p-2);
static_assert(std::hypot(1.0, 2.0) == 0x1.1e3779b97f4a8p+1 && std::round(-2.5) == -3 && fabs(-2.0) == 2);
static_assert(std::sqrt(2) == 0x1.6a09e667f3bcdp+0);
static_assert(std::sqrt(3.0f) == 0x1.bb67aep+0);
static_assert(std::exp(-7.3) == 0x1.622d4792b6a8dp-11);
static_assert(std::log(1e10) == 0x1.7069e2aa2aa5bp+4);
static_assert(std::sin(kPi) == 0x1.1a62633145c07p-53);
static_assert(std::cos(kPi / 7) == 0x1.cd4bca9cb5c71p-1);
static_assert(std::tan(1.2) == 0x1.493c43acb164dp+1);
static_assert(std::cbrt(-5.0) == -0x1.b5c0fbcfec4d4p+0);
static_assert(std::pow(1.1, 2.5) == 0x1.44e1080833b25p+0);
static_assert(std::asin(0.3) == 0x1.380159e14f6ffp-2);
static_assert(std::log2(1024.0) == 0x1.4p+3);
static_assert(std::log10(7.0) == 0x1.b0b0b0b78cc3fp-1);
static_assert(std::floor(-2.5) == -0x1.8p+1);
static_assert(std::ceil(2.1) == 0x1.8p+1);
const int kSide = pow(2, 4);
static double results[kCount], square[kSide][kSide];

static void print() { std::printf("%g %g\n", results[1], results[kCount - 1]); }

struct Gas {
  double gamma = 1.4, pressure;
};
struct Cell {
  int count;
  double mass;
};
struct Log {
  double last = 0;
  ~Log() { std::printf("%g\n", last); }
};

static double work[3];
static void fill(double x) { work[0] = x, work[1] = 2 * x, work[2] = 3 * x; }
static double product() { return work[1] * work[2]; }
static int depthOf(int n) { return n == 0 ? 0 : depthOf(n / 2) + 1; }

static void privates() {
  Gas gas;
  Cell cell = {3, 0};
  double factor = 0.5;
#pragma xmp device loop private(gas, cell, factor)
  for (int i = 0; i < kCount; i++) {
    gas.pressure = cell.mass = i;
    results[i] = factor * gas.gamma * gas.pressure + cell.count * cell.mass;
  }
  print();
  Log log;
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) {
    log.last = i;
    results[i] = log.last;
  }
#pragma xmp device loop private(work)
  for (int i = 0; i < kCount; i++) {
    fill(i);
    results[i] = product() + depthOf(i);
  }
  print();
}

static void extremes() {
  double low = 50, high = 50;
#pragma xmp device loop reduction(min : low) reduction(max : high)
  for (int i = 0; i < kCount; i++) {
    const double term = results[i];
    if (term < low)
      low = term;
    else if (term > high)
      high = term;
  }
  int top = 0, at = -1;
#pragma xmp device loop reduction(max : top / at /)
  for (int i = 0; i < kCount; i++)
    if (i % 10 >= top) {
      top = i % 10;
      at = i;
    }
  std::printf("%g %g %d\n", low, high, at);
}

/// Each iteration walks its own stretch of one array, from a pointer to another.
static void stretches() {
  static struct {
    double *begin, *end;
  } rows[kSide];
  for (int i = 0; i < kSide; i++) rows[i] = {square[i], square[i] + i};
#pragma xmp device loop
  for (int i = 0; i < kSide; i++)
    for (double *each = rows[i].begin; each != rows[i].end; ++each) *each = 2 * *each + i;
  std::printf("%g %g\n", square[9][8], square[9][9]);
}

int main() {
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) results[i] = std::cos(kPi * i / kCount);
  print();
  privates();
  extremes();
  stretches();
}
