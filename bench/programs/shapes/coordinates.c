/* Points move in a number of dimensions that is known only when the program runs. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(100000), d = SIZE(3);
  double *x = numbers(n * d), *v = numbers(n * d), *force = numbers(n * d);
  for (int step = 0; step < 200; step++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int k = 0; k < d; k++) {
        v[i * d + k] += 1e-3 * force[i * d + k];
        x[i * d + k] += 1e-3 * v[i * d + k];
      }
  }
}
