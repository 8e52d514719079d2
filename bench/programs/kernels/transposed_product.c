/* C += A B^T in single precision, accumulating in the array. Rows of A and C are distributed; every node holds B. */
#include <stdio.h>
#include "stopwatch.h"

#ifndef N
#define N 157
#endif
#ifndef STEPS
#define STEPS 2
#endif

float a[N][N], b[N][N], c[N][N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: a, c

int main(void) {
  for (int j = 0; j < N; j++)
    for (int k = 0; k < N; k++)
      b[j][k] = (3 * j + 5 * k) % 13 - 5.5f;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int k = 0; k < N; k++) {
      a[i][k] = (7 * i + k) % 11 - 4.5f;
      c[i][k] = (i + k) % 3;
    }

  double start = stopwatch();
  for (int step = 0; step < STEPS; step++) {
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        for (int k = 0; k < N; k++)
          c[i][j] += a[i][k] * b[j][k];
  }
  double seconds = stopwatch() - start;

  double checksum = 0.0;
#pragma xmp loop on t[i] reduction(+:checksum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      checksum += (double)c[i][j] * (1 + (i + 2 * j) % 9);
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("checksum %.6e\n", checksum);
  }
  return 0;
}
