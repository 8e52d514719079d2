/* A recurrence down each column, and then one along each row. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(1000);
  double (*u)[n] = numbers(n * n), (*p)[n] = numbers(n * n), (*q)[n] = numbers(n * n);
  for (int step = 0; step < 8; step++) {
#pragma xmp device loop
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) {
        p[i][j] = 0.3 / (2 - 0.3 * p[i][j - 1]);
        q[i][j] = (u[j][i] + 0.3 * q[i][j - 1]) / (2 - 0.3 * p[i][j - 1]);
      }
      for (int j = n - 2; j >= 1; j--) u[j][i] = p[i][j] * u[j + 1][i] + q[i][j];
    }
#pragma xmp device loop
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) q[i][j] = (u[i][j] + 0.3 * q[i][j - 1]) / (2 - 0.3 * p[i][j - 1]);
      for (int j = n - 2; j >= 1; j--) u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
    }
  }
}
