/* The same in place, where only the columns are independent. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(900), m = SIZE(1000);
  double (*u)[n] = numbers(n * n), (*b)[m] = numbers(n * m);
#pragma xmp device loop
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      for (int k = i + 1; k < n; k++) b[i][j] += u[k][i] * b[k][j];
      b[i][j] *= 0.5;
    }
}
