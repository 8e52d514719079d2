/* Lloyd's k-means: each point joins its nearest centre, and each centre moves to the mean of its points. */
#include <math.h>
#include <stdio.h>
#include "stopwatch.h"
#include "uniform.h"

#ifndef N
#define N 2003
#endif
#ifndef STEPS
#define STEPS 5
#endif
#define DIMENSIONS 16
#define CENTRES 24

double point[N][DIMENSIONS];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align point[i][*] with t[i]

/* The points lie in 31 overlapping clouds. */
static double coordinate(long i, int d) {
  int cloud = (int)(31 * uniform(i));
  return uniform(cloud * DIMENSIONS + d) + uniform(N + i * DIMENSIONS + d);
}

int main(void) {
  double centre[CENTRES][DIMENSIONS], inertia = 0.0;
  for (int c = 0; c < CENTRES; c++)
    for (int d = 0; d < DIMENSIONS; d++)
      centre[c][d] = coordinate(c, d);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int d = 0; d < DIMENSIONS; d++)
      point[i][d] = coordinate(i, d);

  double start = stopwatch();
  for (int step = 0; step < STEPS; step++) {
    double sum[CENTRES][DIMENSIONS] = {{0.0}};
    int members[CENTRES] = {0};
    inertia = 0.0;
#pragma xmp device loop on t[i] reduction(+:sum, members, inertia)
    for (int i = 0; i < N; i++) {
      int nearest = 0;
      double least = INFINITY;
      for (int c = 0; c < CENTRES; c++) {
        double distance = 0.0;
        for (int d = 0; d < DIMENSIONS; d++)
          distance += (point[i][d] - centre[c][d]) * (point[i][d] - centre[c][d]);
        if (distance < least) {
          least = distance;
          nearest = c;
        }
      }
      for (int d = 0; d < DIMENSIONS; d++)
        sum[nearest][d] += point[i][d];
      members[nearest] += 1;
      inertia += least;
    }
    for (int c = 0; c < CENTRES; c++)
      if (members[c] > 0)
        for (int d = 0; d < DIMENSIONS; d++)
          centre[c][d] = sum[c][d] / members[c];
  }
  double seconds = stopwatch() - start;

  double checksum = 0.0;
  for (int c = 0; c < CENTRES; c++)
    for (int d = 0; d < DIMENSIONS; d++)
      checksum += centre[c][d] * (1 + (c + 2 * d) % 9);
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("inertia %.9e checksum %.9e\n", inertia, checksum);
  }
  return 0;
}
