/* A plume carried by a steady wind: first-order upwind advection on a Cartesian grid.
   It has no node array and no template, so one rank runs it. XMP_REMOTE_DEVICES lets others lend their cores.
   ranks: 1 */
#include <stdio.h>
#include "stopwatch.h"

#ifndef N
#define N 32
#endif
#ifndef STEPS
#define STEPS 6
#endif

float density[N][N][N], halfway[N][N][N];

/* The faces that the wind enters by keep their values. */
static void carry(float to[N][N][N], float from[N][N][N]) {
#pragma xmp device loop
  for (int i = 1; i < N; i++)
    for (int j = 1; j < N; j++)
      for (int k = 1; k < N; k++) {
        const float here = from[i][j][k];
        to[i][j][k] = here - 0.30f * (here - from[i - 1][j][k]) - 0.20f * (here - from[i][j - 1][k]) -
                      0.10f * (here - from[i][j][k - 1]);
      }
}

int main(void) {
  const double start = stopwatch();
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        density[i][j][k] = halfway[i][j][k] = 1.0f + (i * 5 + j * 3 + k) % 17;

  for (int step = 0; step < STEPS; step += 2) {
    carry(halfway, density);
    carry(density, halfway);
  }

  double checksum = 0.0;
#pragma xmp device loop reduction(+:checksum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        checksum += (double)density[i][j][k] * density[i][j][k] * (1 + (i + 2 * j + 3 * k) % 9);
  fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
  printf("checksum %.6e\n", checksum);
  return 0;
}
