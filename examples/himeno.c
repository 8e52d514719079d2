/* A pressure Poisson equation by point-Jacobi sweeps of a 19-point stencil, in the manner of the Himeno benchmark.
   The grid is sized at run time and divided among the nodes in two dimensions. */
#include <stdio.h>
#include <stdlib.h>
#include "stopwatch.h"

#ifdef _XCALABLEMP
#include <xmp.h>
#define ALLOCATE(array, planes) xmp_malloc(xmp_desc_of(array), planes)
#else
#define ALLOCATE(array, planes) calloc(planes, sizeof *array)
#endif

#ifndef N
#define N 32
#endif
#ifndef STEPS
#define STEPS 6
#endif

#define NJ (N + 1)
#define NK (2 * N + 1)
#define OMEGA 0.8f

/* The equation's coefficients at one point. */
struct stencil {
  float ahead[3], mixed[3], behind[3], scale, source, inside;
};

float (*pressure)[NJ][NK], (*next)[NJ][NK];
struct stencil (*stencil)[NJ][NK];

#pragma xmp nodes grid[*][*]
#pragma xmp template t[:][:]
#pragma xmp distribute t[block][block] onto grid
#pragma xmp align [i][j][*] with t[i][j] :: pressure, next, stencil
#pragma xmp shadow [1][1][0] :: pressure, next

static double sweep(int ni, float (*to)[NJ][NK], float (*p)[NJ][NK]) {
#pragma xmp align [i][j][*] with t[i][j], shadow [1][1][0] :: to, p
  double residual = 0;
#pragma xmp reflect (p)
#pragma xmp device loop (i, j, k) on t[i][j] reduction(+:residual)
  for (int i = 1; i < ni - 1; i++)
    for (int j = 1; j < NJ - 1; j++)
      for (int k = 1; k < NK - 1; k++) {
        const struct stencil *s = &stencil[i][j][k];
        float sum = s->source
            + s->ahead[0] * p[i + 1][j][k] + s->ahead[1] * p[i][j + 1][k] + s->ahead[2] * p[i][j][k + 1]
            + s->behind[0] * p[i - 1][j][k] + s->behind[1] * p[i][j - 1][k] + s->behind[2] * p[i][j][k - 1]
            + s->mixed[0] * (p[i + 1][j + 1][k] - p[i + 1][j - 1][k] - p[i - 1][j + 1][k] + p[i - 1][j - 1][k])
            + s->mixed[1] * (p[i][j + 1][k + 1] - p[i][j - 1][k + 1] - p[i][j + 1][k - 1] + p[i][j - 1][k - 1])
            + s->mixed[2] * (p[i + 1][j][k + 1] - p[i - 1][j][k + 1] - p[i + 1][j][k - 1] + p[i - 1][j][k - 1]);
        float change = (sum * s->scale - p[i][j][k]) * s->inside;
        residual += change * change;
        to[i][j][k] = p[i][j][k] + OMEGA * change;
      }
  return residual;
}

int main(int argc, char **argv) {
  const int ni = argc > 1 ? atoi(argv[1]) : N + 1;
#pragma xmp template_fix t[ni][NJ]
  pressure = ALLOCATE(pressure, ni);
  next = ALLOCATE(next, ni);
  stencil = ALLOCATE(stencil, ni);

#pragma xmp loop on t[i][j]
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < NJ; j++)
      for (int k = 0; k < NK; k++) {
        stencil[i][j][k] = (struct stencil){{1, 1, 1}, {0.01f, 0.02f, 0.03f}, {1, 1, 1}, 1.0f / 6, (j + k) % 3 * 0.01f, 1};
        pressure[i][j][k] = next[i][j][k] = (float)i * i / ((ni - 1) * (ni - 1));
      }

  double start = stopwatch(), residual = 0;
  for (int step = 0; step < STEPS; step++) {
    float (*old)[NJ][NK] = pressure;
    residual = sweep(ni, next, pressure);
    pressure = next;
    next = old;
  }

#pragma xmp task on grid[0][0]
  {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("residual %.4e\n", residual);
  }
  free(pressure);
  free(next);
  free(stencil);
  return 0;
}
