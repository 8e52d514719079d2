/* A triangular matrix times a full one, so each row's sweep has its own length. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(900), m = SIZE(1000);
  double (*l)[n] = numbers(n * n), (*b)[m] = numbers(n * m), (*c)[m] = numbers(n * m);
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k <= i; k++) sum += l[i][k] * b[k][j];
      c[i][j] = sum;
    }
}
