/* examples/jacobi.c with MPI + OpenMP. The sweep and the change are one loop, and the grids swap instead of being
   copied. The checksum is timed too, and is on one thread, as it is there. */
#include <math.h>
#include "slab.h"

#define PITCH ((N + 7) / 8 * 8 + 8)

static double sweep(struct slab s, double (*restrict next)[PITCH], double (*restrict u)[PITCH]) {
  double change = 0.0;
  fill_halo(s, u, sizeof *u, -1);
  fill_halo(s, u, sizeof *u, 1);
#pragma omp parallel for reduction(+:change)
  for (int i = most(s.begin, 1); i < least(s.end, N - 1); i++)
#pragma omp simd reduction(+:change)
    for (int j = 1; j < N - 1; j++) {
      const double mean = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
      change += fabs(mean - u[i][j]);
      next[i][j] = mean;
    }
  return sum_over_ranks(change);
}

int main(void) {
  const struct slab s = join(N);
  /* Column 1 starts a cache line. */
  double (*u)[PITCH] = (void *)((double *)allocate_slab(s, sizeof *u) + 7);
  double (*next)[PITCH] = (void *)((double *)allocate_slab(s, sizeof *next) + 7);
#pragma omp parallel for
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < N; j++) u[i][j] = next[i][j] = 1.0 + (i * 31 + j * 17) % 23;

  const double start = stopwatch();
  double change = 0.0;
  for (int step = 0; step < STEPS; step++) {
    double (*old)[PITCH] = u;
    change = sweep(s, next, u);
    u = next;
    next = old;
  }

  double checksum = 0.0;
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < N; j++) checksum += u[i][j] * u[i][j] * (1 + (i + 2 * j) % 9);
  checksum = sum_over_ranks(checksum);
  if (s.rank == 0) {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("change %.10e checksum %.10e\n", change, checksum);
  }
  return MPI_Finalize();
}
