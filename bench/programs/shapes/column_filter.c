/* A recursive filter down the columns of a picture, and back up. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(2000), m = SIZE(3000);
  double (*in)[m] = numbers(n * m), (*out)[m] = numbers(n * m);
  for (int round = 0; round < 4; round++) {
#pragma xmp device loop
    for (int j = 0; j < m; j++) {
      double last = 0;
      for (int i = 0; i < n; i++) out[i][j] = last = 0.5 * in[i][j] + 0.5 * last;
      for (int i = n - 1; i >= 0; i--) in[i][j] = last = 0.5 * out[i][j] + 0.5 * last;
    }
  }
}
