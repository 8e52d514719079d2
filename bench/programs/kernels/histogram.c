/* Histograms of bell-shaped samples in 256 bins, over a range that widens with each step. Samples outside it are
   left out. */
#include <stdio.h>
#include "stopwatch.h"
#include "uniform.h"

#ifndef N
#define N 20011
#endif
#ifndef STEPS
#define STEPS 3
#endif
#define BINS 256

double sample[N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align sample[i] with t[i]

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    sample[i] = uniform(3L * i) + uniform(3L * i + 1) + uniform(3L * i + 2) - 1.5;

  long checksum = 0;
  double start = stopwatch();
  for (int step = 0; step < STEPS; step++) {
    double high = 1.25 + 0.25 * step / STEPS, low = -high, scale = BINS / (high - low);
    int count[BINS] = {0};
#pragma xmp device loop on t[i] reduction(+:count)
    for (int i = 0; i < N; i++) {
      double place = (sample[i] - low) * scale;
      if (place >= 0 && place < BINS) count[(int)place] += 1;
    }
    for (int bin = 0; bin < BINS; bin++)
      checksum += (long)count[bin] * (1 + (bin + step) % 97);
  }
  double seconds = stopwatch() - start;

#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("checksum %ld\n", checksum);
  }
  return 0;
}
