/* Products of columns, mirrored across a diagonal that is set first. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(900), samples = SIZE(1000);
  double (*x)[n] = numbers(samples * n), (*r)[n] = numbers(n * n);
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    r[i][i] = 1;
    for (int j = i + 1; j < n; j++) {
      r[i][j] = 0;
      for (int s = 0; s < samples; s++) r[i][j] += x[s][i] * x[s][j];
      r[i][j] /= samples - 1;
      r[j][i] = r[i][j];
    }
  }
}
