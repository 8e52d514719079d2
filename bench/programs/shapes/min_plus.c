/* A product with a minimum for its sum, and a sum for its product. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(800);
  double (*a)[n] = numbers(n * n), (*b)[n] = numbers(n * n), (*c)[n] = numbers(n * n);
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        if (a[i][k] + b[k][j] < c[i][j]) c[i][j] = a[i][k] + b[k][j];
}
