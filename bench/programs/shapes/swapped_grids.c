/* Heat on a plate that no cache holds, through a function and two pointers that swap. */
#include "shape.h"

static void relax(int n, const double *from, double *to) {
#pragma xmp device loop
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const int at = i * n + j;
      to[at] = 0.2 * (from[at] + from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
    }
}

static void compute(void) {
  const int n = SIZE(2800);
  double *now = numbers(n * n), *next = numbers(n * n);
  for (int step = 0; step < 48; step++) {
    relax(n, now, next);
    double *old = now;
    now = next;
    next = old;
  }
}
