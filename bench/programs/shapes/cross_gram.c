/* The lower triangle of a sum of two products, with four operands. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(900), depth = SIZE(800);
  double (*a)[depth] = numbers(n * depth), (*b)[depth] = numbers(n * depth), (*c)[n] = numbers(n * n);
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < depth; k++) c[i][j] += a[j][k] * 0.5 * b[i][k] + b[j][k] * 0.5 * a[i][k];
}
