/* Diffusion along a line of 1,500 points, for many steps. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(1500);
  double *a = numbers(n), *b = numbers(n);
  for (int step = 0; step < 100000; step++) {
#pragma xmp device loop
    for (int i = 1; i < n - 1; i++) b[i] = 0.3333 * (a[i - 1] + a[i] + a[i + 1]);
#pragma xmp device loop
    for (int i = 1; i < n - 1; i++) a[i] = 0.3333 * (b[i - 1] + b[i] + b[i + 1]);
  }
}
