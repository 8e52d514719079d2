/* A cube's axes are rotated, as between the passes of a Fourier transform. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(128);
  double (*from)[n][n] = numbers(n * n * n), (*to)[n][n] = numbers(n * n * n);
  for (int pass = 0; pass < 10; pass++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) to[i][j][k] = from[k][i][j];
    void *other = from;
    from = to, to = other;
  }
}
