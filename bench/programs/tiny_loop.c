/* Many calls of a loop that does next to nothing, for the cost of a call. */
#include <stdio.h>
#include "stopwatch.h"

long values[64];

#pragma xmp nodes p[*]
#pragma xmp template t[64]
#pragma xmp distribute t[block] onto p
#pragma xmp align values[i] with t[i]

int main(void) {
  long sum = 0;
  const double start = stopwatch();
  for (int call = 0; call < CALLS; call++) {
#ifdef REDUCES
#pragma xmp device loop on t[i] reduction(+:sum)
    for (int i = 0; i < 64; i++) sum += values[i] += i;
#else
#pragma xmp device loop on t[i]
    for (int i = 0; i < 64; i++) values[i] += i;
#endif
  }
  fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < 64; i++) sum += values[i];
  printf("%ld\n", sum);
  return 0;
}
