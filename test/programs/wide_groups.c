/* The largest groups of device threads, with reductions of many types. A GPU's shared memory must hold their folds. */
#include <stdio.h>
#pragma xmp nodes p[*]

int main(void) {
  double a = 0, b = 0, c = 0, d = 0, e = 0, high = -1, low = 1e9;
  long sum = 0;
  unsigned long bits = 0;
  float count = 0;
  int most = 0, bins[5] = {0};
#pragma xmp device loop (i, j) map_threads(i:32, j:32) reduction(+:a, b, c, d, e, sum, count, bins) \
    reduction(max:high, most) reduction(min:low) reduction(^:bits)
  for (int i = 0; i < 70; i++)
    for (int j = 0; j < 45; j++) {
      const int x = (i * 37 + j * 11) % 101;
      a += i, b += j, c += i * j, d += x, e += 0.5, sum += x * x, count += 1;
      bins[x % 5] += j;
      bits ^= (unsigned long)x << i % 50;
      if (x + 0.25 * j > high) high = x + 0.25 * j;
      if (x + 0.5 * i < low) low = x + 0.5 * i;
      if (i * j % 997 > most) most = i * j % 997;
    }
#pragma xmp task on p[0]
  printf("%.1f %.1f %.1f %.1f %.1f %.2f %.2f %ld %lu %.1f %d %d\n", a, b, c, d, e, high, low, sum, bits, count, most,
         bins[3]);
  return 0;
}
