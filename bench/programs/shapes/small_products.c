/* Products of 48 by 48, one after another. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(48);
  double *a = numbers(n * n), *b = numbers(n * n), *c = numbers(n * n);
  for (int round = 0; round < 4000; round++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        double sum = 0.5 * c[i * n + j];
        for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
        c[i * n + j] = sum;
      }
  }
}
