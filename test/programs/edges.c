/* Tests that single out a row's ends, at widths around those where the inside is split off, and pointers that may be
   null or may overlap. ranks: 1 */
#include <stdio.h>
#include <stdlib.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { ROWS = 5, MOST = 140 };
static int in[ROWS * MOST], out[ROWS * MOST], bias[MOST];

static void sweep(int n, int reach, const int *restrict from, int *restrict to, const int *added, int *copy) {
#pragma xmp device loop
  for (int j = 0; j < n; j++) {
    int best = from[j];
    if (j > 0) best = MIN(best, from[j - 1]);
    if (j != n - 1) best = MIN(best, from[j + 1]);
    to[j] += best + (added != NULL ? added[j] : 1);
    if (copy) copy[j] = best;
  }
#pragma xmp device loop
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < n; j++) {
      const int left = j == 0 ? 0 : j - 1, right = MIN(j + 2, n - 1);
      to[i * n + j] += 2 * from[i * n + left] - from[i * n + right] + 3 * from[i * n + (j + n - 1) % n] + from[(j + 3) % n];
      for (int k = -reach; k <= reach; k++) to[i * n + j] += (k + 5) * from[i * n + MIN(MAX(j + k, 0), n - 1)];
    }
}

/* Gathers from another block, and from the very rows that it sums into. */
static void gather(const int *pick, const int *from, int *to) {
#pragma xmp device replicate (from[0:40 * ROWS])
#pragma xmp device loop
  for (int i = 0; i < ROWS; i++)
    for (int k = 0; k < 3; k++)
      for (int j = 1; j < 40; j++) to[40 * i + j] += from[40 * pick[i] + j] % 5;
  long sum = 0;
  for (int k = 0; k < 40 * ROWS; k++) sum += to[k] * (k % 7 + 1);
  printf("%ld\n", sum);
}

int main(void) {
  int *one = malloc(4096), *other = malloc(4096), own[ROWS] = {0, 1, 2, 3, 4};
  for (int k = 0; k < 1024; k++) one[k] = k % 9, other[k] = k % 11;
  gather(own, other + 3, one), gather(own, one + 99, one + 100);
  static int copy[MOST];
  for (int k = 0; k < ROWS * MOST; k++) in[k] = k * k % 23, bias[k % MOST] = k % 7;
  for (int n = 1; n < MOST; n += n < 12 ? 1 : 13) {
    sweep(n, n % 4, in, out, n % 2 ? bias : NULL, n % 3 ? NULL : copy);
    long sum = 0;
    for (int k = 0; k < ROWS * MOST; k++) sum += (out[k] + 3L * copy[k % MOST]) * (k % 19 + 1);
    printf("%d %ld\n", n, sum);
  }
  return 0;
}
