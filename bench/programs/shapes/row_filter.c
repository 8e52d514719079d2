/* A recursive filter along each row, where each result waits for the two before it. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(1500), m = SIZE(1500);
  double (*a)[m] = numbers(n * m), (*b)[m] = numbers(n * m);
  for (int pass = 0; pass < 8; pass++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++) {
      double last = 0, earlier = 0;
      for (int j = 0; j < m; j++) {
        b[i][j] = 0.3 * a[i][j] + 0.5 * last + 0.1 * earlier;
        earlier = last;
        last = b[i][j];
      }
      for (int j = m - 2; j >= 0; j--) a[i][j] = 0.5 * (a[i][j + 1] + b[i][j]);
    }
  }
}
