/* The cheapest path through a grid, a diagonal at a time. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(2500);
  double (*cost)[n] = numbers(n * n);
  for (int diagonal = 2; diagonal <= 2 * (n - 1); diagonal++) {
    const int first = diagonal < n ? 1 : diagonal - n + 1, end = diagonal < n ? diagonal : n;
#pragma xmp device loop
    for (int i = first; i < end; i++) {
      const int j = diagonal - i;
      cost[i][j] += cost[i - 1][j] < cost[i][j - 1] ? cost[i - 1][j] : cost[i][j - 1];
    }
  }
}
