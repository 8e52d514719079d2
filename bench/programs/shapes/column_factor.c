/* A symmetric factorisation, a column at a time. Each sum reads the matrix that it updates. */
#include <math.h>
#include "shape.h"

static void compute(void) {
  const int n = SIZE(900);
  double (*a)[n] = numbers(n * n);
  for (int k = 0; k < n; k++) a[k][k] += n;
  for (int j = 0; j < n; j++) {
    for (int k = 0; k < j; k++) a[j][j] -= a[j][k] * a[j][k];
    a[j][j] = sqrt(a[j][j]);
#pragma xmp device loop
    for (int i = j + 1; i < n; i++) {
      for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[j][k];
      a[i][j] /= a[j][j];
    }
  }
}
