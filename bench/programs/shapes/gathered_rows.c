/* Small matrices times vectors that are gathered through a list, as in finite elements. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(20000), m = SIZE(8);
  double *matrix = numbers(m * m), *u = numbers(n), *result = numbers(n * m);
  int *corner = malloc(n * m * sizeof *corner);
  for (int k = 0; k < n * m; k++) corner[k] = (k / m + k * 37 % 200) % n;
  for (int round = 0; round < 100; round++) {
#pragma xmp device loop
    for (int e = 0; e < n; e++)
      for (int a = 0; a < m; a++)
        for (int b = 0; b < m; b++) result[m * e + a] += matrix[m * a + b] * u[corner[m * e + b]];
  }
  free(corner);
}
