/* A rectangular product, added to a scaled matrix a row at a time. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(900), m = SIZE(1000), depth = SIZE(1100);
  double (*a)[depth] = numbers(n * depth), (*b)[m] = numbers(depth * m), (*c)[m] = numbers(n * m);
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) c[i][j] *= 0.75;
    for (int k = 0; k < depth; k++)
      for (int j = 0; j < m; j++) c[i][j] += 1.25 * a[i][k] * b[k][j];
  }
}
