/* Stencils with no boundary cells: one repeats the edge's values, and the other wraps around. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(300), m = SIZE(320);
  double *a = numbers(n * m), *b = numbers(n * m);
  for (int round = 0; round < 300; round++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        const int left = j > 0 ? j - 1 : 0, right = j < m - 1 ? j + 1 : m - 1;
        b[i * m + j] = 0.25 * (a[i * m + left] + a[i * m + right]) + 0.5 * a[i * m + j];
      }
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) a[i * m + j] = 0.5 * (b[(i + 1) % n * m + j] + b[i * m + (j + m - 1) % m]);
  }
}
