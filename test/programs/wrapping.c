/* Subscripts and tests that rely on unsigned arithmetic wrapping must not shrink what a device receives. */
#include <stdint.h>
#include <stdio.h>

#define N 256
long ring[N], picked[N], hashed[N], limited[N], inside[N], before[N], out[N];

static void shift(size_t n, long *to, const long *from) {
#pragma xmp device loop
  for (size_t i = 0; i < n; i++)
    if (i < n - 1 && i > 0) to[i] += from[i + 1] - from[i - 1];
}

int main(int argc, char **argv) {
  const size_t unlimited = argv[argc] == NULL ? SIZE_MAX : 0;
  for (int i = 0; i < N; i++) ring[i] = picked[i] = hashed[i] = limited[i] = inside[i] = before[i] = 1 + i * i;

#pragma xmp device loop
  for (size_t i = 0; i < N; i++) {
    out[i] = ring[(i - 1) % N];
    if ((unsigned)i * 2654435761u < 3000000000u) out[i] += picked[i];
    if ((int)((unsigned)i * 2654435761u) > 0) out[i] += hashed[i];
    if (i < unlimited) out[i] += limited[i];
    if (i > 0 && i < 99) out[i] += before[(unsigned)i + -1];
    if (i - 3 >= 100) out[i] += inside[i];
    for (size_t k = 0; k < unlimited; k++) {
      if (k == i % 5) break;
      out[i] += 1;
    }
  }
  shift(N, out, ring);
#pragma xmp device loop
  for (unsigned i = 0; i < N; i++)
    if (i >= 2) picked[i - 2] = i % 3 != 0 ? out[i - 1] : 0;
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] += picked[i];

  long check = 0;
#pragma xmp nodes p[*]
#pragma xmp template t[4]
#pragma xmp distribute t[block] onto p
#pragma xmp loop on t[i] reduction(+:check)
  for (unsigned i = 3; i > 1; i -= 2) check += i;
  for (int i = 0; i < N; i++) check += out[i] * (i % 11 + 1);
#pragma xmp task on p[0]
  printf("%ld\n", check);
  return 0;
}
