/* Gaussian elimination, which updates what lies below and beside each pivot. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(900);
  double (*a)[n] = numbers(n * n);
  for (int k = 0; k < n; k++) a[k][k] += n;
  for (int k = 0; k < n; k++) {
#pragma xmp device loop
    for (int i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j];
    }
  }
}
