/* Many products of 24 by 24. */
#include "shape.h"

static void compute(void) {
  const int count = SIZE(400), n = SIZE(24);
  double (*a)[n][n] = numbers(count * n * n), (*b)[n][n] = numbers(count * n * n), (*c)[n][n] = numbers(count * n * n);
  for (int round = 0; round < 50; round++) {
#pragma xmp device loop
    for (int m = 0; m < count; m++)
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++) c[m][i][j] += a[m][i][k] * b[m][k][j];
  }
}
