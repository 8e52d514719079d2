/* Every operator, narrow and wide types, arrays and sections, with a value from before the loop. */
#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#define N 203
int v[N];
long calls = 5;

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align v[i] with t[i]

static int larger(int a, int b) {
  if (a > b) return a;
  return b;
}
static void count(int by) { calls += by; }

static inline unsigned short mixed(unsigned long wide, signed char by) {
  if (by < 0) return wide >> 20;
  wide ^= wide >> 7;
  return wide + by;
}

int main(void) {
  int highest = -7, lowest = 1000, other = 0, counts[2][5] = {{1}}, part[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  unsigned all = ~4u, some = 1u << 20, odd = 9;
  unsigned char wraps = 3;
  short down = 100;
  bool any = false, every = true;
  float smallest = 0.5f;
  double product = 2, negative = -1e9;
  long double precise = 1;
  double complex wave = I;

#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) v[i] = (i * 53 + 11) % 211;

#pragma xmp device loop on t[i] reduction(max:highest, other, negative) reduction(MIN:lowest, smallest) \
    reduction(&:all) reduction(|:some) reduction(^:odd) reduction(+:wraps, calls) reduction(-:down) \
    reduction(||:any) reduction(&&:every) reduction(*:product)
  for (int i = 0; i < N; i++) {
    if (v[i] > highest) highest = v[i];
    other = larger(other, v[i] % 50);
    negative = fmax(negative, -1.0 - v[i]);
    lowest = v[i] < lowest ? v[i] : lowest;
    smallest = fminf(smallest, v[i] + 1);
    all &= v[i] | 0x30c;
    some |= v[i];
    odd ^= v[i];
    wraps += v[i];
    down -= v[i] % 3;
    if (v[i] == 64) any = true;
    every = every && v[i] < 210;
    product *= 1 + v[i] * 1e-4;
    count(v[i]);
  }

#pragma xmp device loop on t[i] reduction(+:counts, part[2:4])
  for (int i = 1; i < N; i += 2) {
    counts[v[i] % 2][v[i] % 5]++;
    part[2 + v[i] % 4] += i;
  }

#pragma xmp loop on t[i] reduction(+:precise, wave)
  for (int i = 0; i < N; i++) {
    precise += v[i] / 3.0L;
    wave += v[i] * (1 + 2 * I);
  }

  int untouched = 42;
#pragma xmp device loop on t[i] reduction(+:untouched)
  for (int i = 5; i < 5; i++) untouched++;

  /* A factor that is folded to 0, and a term whose formula is too long to follow. */
  int vanishing = 3, least = 77777;
#pragma xmp device loop on t[i] reduction(*:vanishing) reduction(min:least)
  for (int i = 0; i < N; i++) {
    vanishing = vanishing * (v[i] * (signed char)256);
    const int x = mixed(v[i] + 1000, i), y = mixed(x, x);
    if (mixed(mixed(y, x), y) + 1 < least) least = mixed(mixed(y, x), y) + 1;
  }

#pragma xmp task on p[0]
  {
    printf("%d %d %d %.1f %.2f %u %u %u %d %d\n", highest, lowest, other, negative, smallest, all, some, odd, wraps, down);
    printf("%d %d %.10e %ld %.10Le %.1f %.1f %d\n", any, every, product, calls, precise, creal(wave), cimag(wave), untouched);
    printf("%d %d\n", vanishing, least);
    for (int k = 0; k < 10; k++) printf("%d %d\n", counts[k / 5][k % 5], part[k % 8]);
  }
  return 0;
}
