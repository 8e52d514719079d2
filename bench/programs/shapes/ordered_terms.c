/* A few long series, each of which adds its costly terms in order. */
#include <math.h>
#include "shape.h"

static void compute(void) {
  const int series = SIZE(4), terms = SIZE(600000);
  double *x = numbers(terms), *sums = numbers(series);
  for (int step = 0; step < 4; step++) {
#pragma xmp device loop
    for (int k = 0; k < series; k++) {
      double sum = 0;
      for (int i = 0; i < terms; i++) sum += x[i] * fabs(cos(k * 1e-3 * i)) / (1 + x[i]);
      sums[k] += sum;
    }
  }
}
