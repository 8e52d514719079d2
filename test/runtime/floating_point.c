// Every worker rounds as the program has asked, and a division that a test guards does not trap.
// RUN: xmpcc --no-cuda -w %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 XMP_CPU_WORKERS=3 XMP_REPORT=1 %t 2>&1 | %diagnostics %s
// RUN: XMP_DEVICES=opencl XMP_CPU_WORKERS=3 %t | FileCheck --check-prefix=VALUES %s
// VALUES: 100000 0 0.5 1 1 1
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 100000 };
static double a[N], b[N];

static int raised(int mode) {
  int count = 0;
  fesetround(mode);
// CHECK: floating_point.c:[[@LINE+1]]: warning: this loop runs without a device: the program has changed the rounding mode
#pragma xmp device loop reduction(+:count)
  for (int i = 0; i < N; i++) count += rint(a[i] + 0.25) > a[i];
  return count;
}

// Only the last iteration sets what these test.
static int leaves_domain(void) {
  errno = 0;
#pragma xmp device loop
  for (int i = 0; i < N; i++) b[i] = sqrt(N - 2.0 - i);
  return errno == EDOM;
}
static int divides_by_zero(void) {
  feclearexcept(FE_ALL_EXCEPT);
#pragma xmp device loop
  for (int i = 0; i < N; i++) b[i] = 1 / (N - 1.0 - i);
  return fetestexcept(FE_DIVBYZERO) != 0;
}

int main(void) {
  const int domain = leaves_domain(), division = divides_by_zero();
  for (int i = 0; i < N; i++) a[i] = i % 3;
  const int upward = raised(FE_UPWARD), nearest = raised(FE_TONEAREST);
  feenableexcept(FE_DIVBYZERO | FE_INVALID);
  for (int step = 0; step < 5; step++) {
#pragma xmp device loop
    for (int i = 0; i < N; i++) b[i] = a[i] != 0 ? 1 / a[i] : 0;
  }
// CHECK: 100000 0 0.5 1 1 1
  printf("%d %d %g %d %d %d\n", upward, nearest, b[N - 2], fegetexcept() == (FE_DIVBYZERO | FE_INVALID), domain, division);
  fflush(stdout);
}
