/* Heat in a cube that no cache holds, back and forth between two arrays. */
#include "shape.h"

static void relax(int n, double a[n][n][n], double b[n][n][n]) {
#pragma xmp device loop
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++)
        b[i][j][k] = 0.4 * a[i][j][k] + 0.1 * (a[i - 1][j][k] + a[i + 1][j][k] + a[i][j - 1][k] + a[i][j + 1][k] +
                                               a[i][j][k - 1] + a[i][j][k + 1]);
}

static void compute(void) {
  const int n = SIZE(200);
  void *a = numbers(n * n * n), *b = numbers(n * n * n);
  for (int step = 0; step < 16; step++) {
    relax(n, a, b);
    relax(n, b, a);
  }
}
