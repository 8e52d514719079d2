/* Orthogonalising vectors of 1,500 numbers, with a short loop for each sum and each update. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(1500), count = SIZE(300);
  double (*v)[n] = numbers(count * n);
  for (int a = 0; a < count; a++)
    for (int b = 0; b < a; b++) {
      double overlap = 0;
#pragma xmp device loop reduction(+:overlap)
      for (int i = 0; i < n; i++) overlap += v[a][i] * v[b][i];
#pragma xmp device loop
      for (int i = 0; i < n; i++) v[a][i] -= 1e-6 * overlap * v[b][i];
    }
}
