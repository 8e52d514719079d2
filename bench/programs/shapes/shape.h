/* What the programs of this folder share. Each defines compute(), which is timed, and works on the arrays that it gets
   from numbers(). The program prints a checksum of each. */
#include <stdio.h>
#include <stdlib.h>
#include "stopwatch.h"

static struct { double *data; long count; } arrays[16];
static int array_count;
static double started;
/* No compiler can know a size that has been through this. */
static volatile int zero;
#define SIZE(n) ((n) + zero)

/* Between 0 and 1. The clock starts again, so that making them is not timed. */
static void *numbers(long count) {
  double *data = malloc(count * sizeof *data);
  for (long i = 0; i < count; i++) data[i] = (double)((i * 7919 + array_count * 101) % 1009 + 1) / 1010;
  arrays[array_count].data = data;
  arrays[array_count++].count = count;
  started = stopwatch();
  return data;
}

static void compute(void);

int main(void) {
  compute();
  fprintf(stderr, "seconds: %.5f\n", stopwatch() - started);
  for (int each = 0; each < array_count; each++) {
    double sum = 0;
    for (long i = 0; i < arrays[each].count; i++) sum += arrays[each].data[i] * (1 + i % 7);
    printf("%.10e\n", sum);
  }
  return 0;
}
