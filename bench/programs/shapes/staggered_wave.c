/* Sound on a staggered grid: a source, and three sweeps, in each step. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(2000), m = SIZE(2400), steps = SIZE(32);
  double (*p)[m] = numbers(n * m), (*u)[m] = numbers(n * m), (*v)[m] = numbers(n * m), *source = numbers(steps);
  for (int step = 0; step < steps; step++) {
#pragma xmp device loop
    for (int j = 0; j < m; j++) u[0][j] = source[step];
#pragma xmp device loop
    for (int i = 1; i < n; i++)
      for (int j = 0; j < m; j++) u[i][j] -= 0.5 * (p[i][j] - p[i - 1][j]);
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int j = 1; j < m; j++) v[i][j] -= 0.5 * (p[i][j] - p[i][j - 1]);
#pragma xmp device loop
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < m - 1; j++) p[i][j] -= 0.7 * (v[i][j + 1] - v[i][j] + u[i + 1][j] - u[i][j]);
  }
}
