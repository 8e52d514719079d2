/* One small loop on each of many arrays, which all stay alive: the rows of one block, or blocks of their own. */
#include <stdio.h>
#include <stdlib.h>
#include "stopwatch.h"

enum { LENGTH = 64 };

static void shift(double *values, double by) {
#pragma xmp device loop
  for (int i = 0; i < LENGTH; i++) values[i] += by;
}

int main(int argc, char **argv) {
  const int count = atoi(argv[1]), are_apart = argc > 2;
  double *block = calloc(count, LENGTH * sizeof *block), **arrays = malloc(count * sizeof *arrays), sum = 0;
  for (int each = 0; each < count; each++)
    arrays[each] = are_apart ? calloc(LENGTH, sizeof *block) : block + each * (long)LENGTH;
  const double start = stopwatch();
  for (int each = 0; each < count; each++) {
    double *values = arrays[each];
    shift(values, each);
  }
  fprintf(stderr, "seconds: %.5f\n", stopwatch() - start);
  for (int each = 0; each < count; each++) sum += arrays[each][LENGTH - 1];
  printf("%.0f\n", sum);
  return 0;
}
