// A loop whose private copies would hide something from it runs in order, and gives the serial answer.
// RUN: g++ -w %s -o %t.serial && %t.serial > %t.expected
// RUN: xmpcc --no-cuda -O1 -Werror -Wold-style-cast -Wzero-as-null-pointer-constant -Wno-xmp-serial-loop %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 XMP_CPU_WORKERS=2 %t 2> %t.warnings | diff - %t.expected
// RUN: %diagnostics %s < %t.warnings
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

constexpr int kCount = 100;
static double results[kCount], *scratch;

static void print() { std::printf("%g %g\n", results[1], results[kCount - 1]); }

static void writeAndRead(double &written, const double &read) {
  // CHECK: originals.cpp:[[@LINE+1]]: warning: {{.*}}its own 'written', but 'read' is the same object
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) {
    written = i;
    results[i] = 2 * read;
  }
  print();
}

static void reduceBoth(double &one, double &other) {
  // CHECK: originals.cpp:[[@LINE+1]]: warning: {{.*}}its own 'one', but 'other' is the same object
#pragma xmp device loop reduction(+ : one, other)
  for (int i = 0; i < kCount; i++) {
    one += 1;
    other += 2;
  }
}

static void references() {
  double value = -1;
  writeAndRead(value, value);
  reduceBoth(value, value);
  double fluxes[2] = {1, 1};
  double &first = fluxes[0];
  // CHECK: originals.cpp:[[@LINE+1]]: warning: {{.*}}its own 'fluxes', but 'first' is the same object
#pragma xmp device loop private(fluxes)
  for (int i = 0; i < kCount; i++) {
    first = i;
    fluxes[1] = 2;
    results[i] = fluxes[0] * fluxes[1];
  }
  print();
  double bins[4] = {};
  const int from = std::atoi("1"), to = 1;
  // CHECK: originals.cpp:[[@LINE+1]]: warning: {{.*}}its own 'bins[from]', but 'bins[to]' is the same object
#pragma xmp device loop reduction(+ : bins[from], bins[to])
  for (int i = 0; i < kCount; i++) {
    bins[from] += 1;
    bins[to] += 2;
  }
  std::printf("%g %g\n", value, bins[1]);
}

struct Solver {
  double work[2] = {};

  void run(const Solver &source) {
    // CHECK: originals.cpp:[[@LINE+1]]: warning: {{.*}}leads to the shared one
#pragma xmp device loop private(work)
    for (int i = 0; i < kCount; i++) {
      work[0] = work[1] = i;
      results[i] = source.work[1];
    }
    print();
  }
};

static void sections() {
  std::vector<double> block(4);
  double *work = scratch = block.data();
  // CHECK: originals.cpp:[[@LINE+1]]: warning: {{.*}}a pointer may lead to a private variable
#pragma xmp device loop private(work[0 : 4])
  for (int i = 0; i < kCount; i++) {
    work[2] = i;
    results[i] = scratch[2];
  }
  print();
}

static void lastAssigned(double &found) {
#pragma xmp device loop lastprivate(found)
  for (int i = 0; i < kCount; i++)
    if (results[i] == 7) found = 1.5 * i;
}

static void extremes(double low, double high) {
  // CHECK: originals.cpp:[[@LINE+1]]: warning: {{.*}}'low' starts above 'high'
#pragma xmp device loop reduction(min : low) reduction(max : high)
  for (int i = 0; i < kCount; i++) {
    if (-results[i] < low)
      low = -results[i];
    else if (-results[i] > high)
      high = -results[i];
  }
  std::printf("%g %g\n", low, high);
}

static double branch(const double *values, long at, int depth) {
  return depth == 0 ? values[at] : branch(values, at, depth - 1) + branch(values, at + 1, depth - 1);
}

/// The pointer stands within another block than its own, and the loop works in place.
static void farPointer() {
  std::vector<double> other(9000), own(3000, 1.5);
  const long base = own.data() - other.data() - 4000;
  const double *shifted = own.data() - base;
  // CHECK: originals.cpp:[[@LINE+1]]: warning: {{.*}}has led outside the object
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) results[i] += branch(shifted, base + i, 2);
  print();
}

static double total(const std::vector<double> &terms) {
  double sum = 0;
#pragma xmp device loop reduction(+ : sum)
  for (int i = 0; i < kCount; i++) sum += terms.at(i);
  return sum;
}

static void roots() {
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) results[i] = std::log(kCount - 2.0 - i);
}

int main() {
  references();
  Solver solver;
  solver.run(solver);
  sections();
  double found = 0;
  lastAssigned(found);
  std::printf("%g\n", found);
  extremes(1e9, -1e9);
  farPointer();
  try {
    total(std::vector<double>(kCount / 2));
  } catch (const std::out_of_range &thrown) {
    std::puts(thrown.what());
  }
  errno = 0;
  roots();
  std::printf("%d\n", errno);
}
