/* The lower triangle of a matrix times its own transpose. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(1200), depth = SIZE(1000);
  double (*a)[depth] = numbers(n * depth), (*c)[n] = numbers(n * n);
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++) c[i][j] *= 0.75;
    for (int k = 0; k < depth; k++)
      for (int j = 0; j <= i; j++) c[i][j] += 1.25 * a[i][k] * a[j][k];
  }
}
