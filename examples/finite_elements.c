/* Heat conduction by linear finite elements, on triangles that are known only by their corners. Points and triangles
   are distributed apart. Halfway through, the points move and the mesh is made anew. */
#include <math.h>
#include <stdio.h>
#include "stopwatch.h"

#ifndef N
#define N 48 /* Squares along a side, each of two triangles. */
#endif
#ifndef STEPS
#define STEPS 20
#endif
#define POINTS ((N + 1) * (N + 1))

static double place[POINTS][2], temperature[POINTS], area[POINTS], inflow[POINTS];
static int corner[N * N][2][3];

#pragma xmp nodes p[*]
#pragma xmp template points[POINTS]
#pragma xmp template squares[N * N]
#pragma xmp distribute points[block] onto p
#pragma xmp distribute squares[block] onto p
#pragma xmp align [i] with points[i] :: temperature, area, inflow
#pragma xmp align place[i][*] with points[i]
#pragma xmp align corner[s][*][*] with squares[s]

static double twice_area(const double *a, const double *b, const double *c) {
  return (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
}

static void make_mesh(int version) {
#pragma xmp device loop on points[i]
  for (int i = 0; i < POINTS; i++) {
    place[i][0] = i % (N + 1) + 0.2 * sin(1.7 * i + version);
    place[i][1] = i / (N + 1) + 0.2 * cos(2.3 * i + version);
    area[i] = 0;
  }
#pragma xmp device loop on squares[s]
  for (int s = 0; s < N * N; s++) {
    const int first = s + s / N, around[4] = {first, first + 1, first + N + 2, first + N + 1};
    const int diagonal = (s * 7 + s / 5 + version) % 3 == 0;
    for (int half = 0; half < 2; half++)
      for (int k = 0; k < 3; k++) corner[s][half][k] = around[(diagonal + 2 * half + k) % 4];
  }
#pragma xmp device loop on squares[s]
  for (int s = 0; s < N * N; s++)
    for (int half = 0; half < 2; half++) {
      const int *at = corner[s][half];
      const double third = twice_area(place[at[0]], place[at[1]], place[at[2]]) / 6;
      for (int k = 0; k < 3; k++) {
#pragma xmp device atomic
        area[at[k]] += third;
      }
    }
}

static void step(double dt) {
#pragma xmp device loop on squares[s]
  for (int s = 0; s < N * N; s++)
    for (int half = 0; half < 2; half++) {
      const int *at = corner[s][half];
      double x[3], y[3], u[3], normal[3][2], slope[2] = {0, 0};
      for (int k = 0; k < 3; k++) {
        x[k] = place[at[k]][0];
        y[k] = place[at[k]][1];
        u[k] = temperature[at[k]];
      }
      const double twice = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]);
      for (int k = 0; k < 3; k++) {
        normal[k][0] = y[(k + 1) % 3] - y[(k + 2) % 3];
        normal[k][1] = x[(k + 2) % 3] - x[(k + 1) % 3];
        slope[0] += u[k] * normal[k][0] / twice;
        slope[1] += u[k] * normal[k][1] / twice;
      }
      for (int k = 0; k < 3; k++) {
#pragma xmp device atomic
        inflow[at[k]] -= (slope[0] * normal[k][0] + slope[1] * normal[k][1]) / 2;
      }
    }
#pragma xmp device loop on points[i]
  for (int i = 0; i < POINTS; i++) {
    temperature[i] += dt * inflow[i] / area[i];
    inflow[i] = 0;
  }
}

int main(void) {
  make_mesh(0);
#pragma xmp device loop on points[i]
  for (int i = 0; i < POINTS; i++) temperature[i] = hypot(place[i][0] - N / 2.0, place[i][1] - N / 2.0) < N / 8.0;

  const double start = stopwatch();
  for (int count = 0; count < STEPS; count++) {
    if (count == STEPS / 2) make_mesh(1);
    step(0.02);
  }
  double heat = 0, spread = 0;
#pragma xmp device loop on points[i] reduction(+:heat, spread)
  for (int i = 0; i < POINTS; i++) {
    heat += area[i] * temperature[i];
    spread += area[i] * temperature[i] * temperature[i];
  }
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("heat %.8e, its square %.8e\n", heat, spread);
  }
  return 0;
}
