/* examples/himeno.c with MPI + OpenMP. Each coefficient has an array of its own, which leaves out the rows' ends, so
   every load is a whole vector. */
#include "slab.h"

#define NI (N + 1)
#define NJ (N + 1)
#define NK (2 * N + 1)
#define INNER ((NK - 2 + 15) / 16 * 16)
#define PITCH (INNER + 16)
#define OMEGA 0.8f

enum { AHEAD, MIXED = 3, BEHIND = 6, SCALE = 9, SOURCE, INSIDE, COEFFICIENTS };
typedef float plane[NJ][PITCH];

static float (*coefficient[COEFFICIENTS])[NJ][INNER];

static double sweep(struct slab s, plane *restrict to, plane *restrict p) {
  double residual = 0;
  fill_halo(s, p, sizeof *p, -1);
  fill_halo(s, p, sizeof *p, 1);
#pragma omp parallel for reduction(+:residual)
  for (int i = most(s.begin, 1); i < least(s.end, NI - 1); i++)
    for (int j = 1; j < NJ - 1; j++) {
      const float *c[COEFFICIENTS];
      for (int each = 0; each < COEFFICIENTS; each++) c[each] = coefficient[each][i][j] - 1;
      /* The last vector reaches into the padding, where INSIDE is 0. */
#pragma omp simd reduction(+:residual)
      for (int k = 1; k <= INNER; k++) {
        const float sum = c[SOURCE][k]
            + c[AHEAD][k] * p[i + 1][j][k] + c[AHEAD + 1][k] * p[i][j + 1][k] + c[AHEAD + 2][k] * p[i][j][k + 1]
            + c[BEHIND][k] * p[i - 1][j][k] + c[BEHIND + 1][k] * p[i][j - 1][k] + c[BEHIND + 2][k] * p[i][j][k - 1]
            + c[MIXED][k] * (p[i + 1][j + 1][k] - p[i + 1][j - 1][k] - p[i - 1][j + 1][k] + p[i - 1][j - 1][k])
            + c[MIXED + 1][k] * (p[i][j + 1][k + 1] - p[i][j - 1][k + 1] - p[i][j + 1][k - 1] + p[i][j - 1][k - 1])
            + c[MIXED + 2][k] * (p[i + 1][j][k + 1] - p[i - 1][j][k + 1] - p[i + 1][j][k - 1] + p[i - 1][j][k - 1]);
        const float change = (sum * c[SCALE][k] - p[i][j][k]) * c[INSIDE][k];
        residual += change * change;
        to[i][j][k] = p[i][j][k] + OMEGA * change;
      }
    }
  return sum_over_ranks(residual);
}

int main(void) {
  const struct slab s = join(NI);
  plane *pressure = allocate_slab(s, sizeof *pressure), *next = allocate_slab(s, sizeof *next);
  for (int each = 0; each < COEFFICIENTS; each++) coefficient[each] = allocate_slab(s, sizeof *coefficient[each]);
#pragma omp parallel for
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < NJ; j++) {
      for (int k = 1; k <= INNER; k++) {
        const float values[] = {1, 1, 1, 0.01f, 0.02f, 0.03f, 1, 1, 1, 1.0f / 6, (j + k) % 3 * 0.01f, k < NK - 1};
        for (int each = 0; each < COEFFICIENTS; each++) coefficient[each][i][j][k - 1] = values[each];
      }
      for (int k = 0; k < PITCH; k++) pressure[i][j][k] = next[i][j][k] = (float)i * i / ((NI - 1) * (NI - 1));
    }

  const double start = stopwatch();
  double residual = 0;
  for (int step = 0; step < STEPS; step++) {
    plane *old = pressure;
    residual = sweep(s, next, pressure);
    pressure = next;
    next = old;
  }
  if (s.rank == 0) {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("residual %.4e\n", residual);
  }
  return MPI_Finalize();
}
