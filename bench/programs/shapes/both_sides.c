/* A matrix times a vector, and its transpose times the result. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(1900), m = SIZE(2100);
  double (*a)[m] = numbers(n * m), *x = numbers(m), *y = numbers(n);
  for (int round = 0; round < 10; round++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++) {
      y[i] = 0;
      for (int j = 0; j < m; j++) y[i] += a[i][j] * x[j];
    }
#pragma xmp device loop
    for (int j = 0; j < m; j++) {
      x[j] = 0;
      for (int i = 0; i < n; i++) x[j] += a[i][j] * y[i];
      x[j] /= n * m / 4;
    }
  }
}
