/* Frames of a zoom into the Mandelbrot set. Rounding can move the escape of a pixel on the set's edge, so only means
   are printed. */
#include <stdio.h>
#include "stopwatch.h"

#ifndef N
#define N 101
#endif
#ifndef STEPS
#define STEPS 3
#endif
#define LIMIT 256

int exposure[N][N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align exposure[i][*] with t[i]

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      exposure[i][j] = 0;

  double start = stopwatch();
  for (int step = 0; step < STEPS; step++) {
    double pixel = 3.0 / N / (1 + step);
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) {
        double cx = -0.7436 + (j - N / 2) * pixel, cy = 0.1318 + (i - N / 2) * pixel;
        double x = 0.0, y = 0.0;
        int count = 0;
        while (count < LIMIT && x * x + y * y <= 4.0) {
          double next_x = x * x - y * y + cx;
          y = 2.0 * x * y + cy;
          x = next_x;
          count++;
        }
        exposure[i][j] += count;
      }
  }
  double seconds = stopwatch() - start;

  double total = 0.0, weighted = 0.0;
#pragma xmp loop on t[i] reduction(+:total, weighted)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      total += exposure[i][j];
      weighted += exposure[i][j] * (1 + (i + 2 * j) % 9);
    }
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("iterations %.3f weighted %.2f\n", total / N / N / STEPS, weighted / N / N / STEPS);
  }
  return 0;
}
