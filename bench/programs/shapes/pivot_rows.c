/* Shortest paths: relaxation in place through each row in turn. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(700);
  double (*d)[n] = numbers(n * n);
  for (int k = 0; k < n; k++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j];
  }
}
