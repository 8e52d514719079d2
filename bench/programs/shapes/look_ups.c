/* Interpolation in a table, whose interval a binary search finds, with weights from a static table. */
#include "shape.h"

#define FOUR(k) (k) % 13, ((k) + 1) % 13, ((k) + 2) % 13, ((k) + 3) % 13
#define SIXTEEN(k) FOUR(k), FOUR((k) + 4), FOUR((k) + 8), FOUR((k) + 12)

static int weight(int key) {
  static const int table[64] = {SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)};
  return table[key % 64];
}

static void compute(void) {
  const int n = SIZE(1000000), points = SIZE(50000);
  double *x = numbers(n), *y = numbers(n), *value = numbers(points), *grid = numbers(points);
  for (int k = 0; k < points; k++) grid[k] = (double)k / (points - 1);
  for (int round = 0; round < 2; round++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++) {
      int low = 0, high = points - 1;
      while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (grid[middle] > x[i]) high = middle;
        else low = middle;
      }
      const double part = (x[i] - grid[low]) / (grid[high] - grid[low]);
      y[i] += weight(low) * (value[low] + part * (value[high] - value[low]));
    }
  }
}
