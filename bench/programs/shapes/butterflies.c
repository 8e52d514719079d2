/* The stages of a Fourier transform, whose inner loops have from 1 to 32,768 iterations. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(1 << 16);
  double *re = numbers(n), *im = numbers(n), *c = numbers(n), *s = numbers(n);
  for (int pass = 0; pass < 60; pass++)
    for (int half = 1; half < n; half *= 2) {
#pragma xmp device loop
      for (int group = 0; group < n; group += 2 * half)
        for (int k = 0; k < half; k++) {
          const int low = group + k, high = low + half;
          const double x = c[half + k] * re[high] - s[half + k] * im[high];
          const double y = c[half + k] * im[high] + s[half + k] * re[high];
          re[high] = 0.7 * (re[low] - x), im[high] = 0.7 * (im[low] - y);
          re[low] = 0.7 * (re[low] + x), im[low] = 0.7 * (im[low] + y);
        }
    }
}
