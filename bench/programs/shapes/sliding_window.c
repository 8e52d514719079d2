/* The mean of a window around each point, which ends at the grid's edges. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(600), reach = SIZE(3);
  double (*in)[n] = numbers(n * n), (*out)[n] = numbers(n * n);
  for (int step = 0; step < 10; step++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        const int top = i < reach ? 0 : i - reach, bottom = i + reach >= n ? n - 1 : i + reach;
        const int left = j - reach < 0 ? 0 : j - reach, right = j + reach >= n ? n - 1 : j + reach;
        double sum = 0;
        for (int y = top; y <= bottom; y++)
          for (int x = left; x <= right; x++) sum += in[y][x];
        out[i][j] = sum / ((bottom - top + 1) * (right - left + 1));
      }
    in[step][step] += 1;
  }
}
