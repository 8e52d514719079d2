/* Each line of a block is multiplied by one matrix, through a scratch line. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(140), m = SIZE(160);
  double (*lines)[n][m] = numbers(n * n * m), (*basis)[m] = numbers(m * m);
#pragma xmp device loop
  for (int z = 0; z < n; z++)
    for (int y = 0; y < n; y++) {
      double line[160];
      for (int x = 0; x < m; x++) {
        line[x] = 0;
        for (int k = 0; k < m; k++) line[x] += lines[z][y][k] * basis[k][x];
      }
      for (int x = 0; x < m; x++) lines[z][y][x] = line[x];
    }
}
