/* Code that the compiler cannot follow reads or writes all of an array that is on a device. With a second argument, a
   directive fetches the array first. */
#include <stdio.h>
#include <string.h>
#include "stopwatch.h"

enum { N = 8 << 20, STEPS = 5 };
static long values[N];

static long read_all(long *array) {
  long sum = 0;
  for (int i = 0; i < N; i++) sum += array[i];
  return sum;
}

static long write_all(long *array) {
  for (int i = 0; i < N; i++) array[i] += i;
  return array[N - 1];
}

int main(int argc, char **argv) {
  long (*volatile sweep)(long *) = strcmp(argv[1], "read") == 0 ? read_all : write_all;
  double seconds = 0;
  long sum = 0;
  for (int step = 0; step < STEPS; step++) {
#pragma xmp device loop
    for (int i = 0; i < N; i++) values[i] = i + step;
    const double start = stopwatch();
    if (argc > 2) {
#pragma xmp device replicate_sync out (values)
    }
    sum += sweep(values);
    seconds += step > 0 ? stopwatch() - start : 0;
  }
  fprintf(stderr, "seconds: %.5f\n", seconds);
  printf("%ld\n", sum);
  return 0;
}
