/* examples/advection.c with MPI + OpenMP. Rows are taken in bands that stay in the cache from plane to plane, and
   results bypass it. The checksum is timed too, and is on one thread, as it is there. */
#include "slab.h"

#define CX 0.30f
#define CY 0.20f
#define CZ 0.10f
#define BAND (1 + 32768 / N)
#define PITCH ((N + 15) / 16 * 16)

typedef float plane[N][PITCH];

/* The whole row is computed in whole vectors, and then its fixed first element is put back. */
static inline void advect_row(plane *restrict to, plane *restrict f, int i, int j) {
  _Alignas(64) float out[PITCH];
  const float *row = f[i][j];
#pragma omp simd
  for (int k = 0; k < PITCH; k++)
    out[k] = row[k] - CX * (row[k] - f[i - 1][j][k]) - CY * (row[k] - f[i][j - 1][k]) - CZ * (row[k] - row[k - 1]);
  out[0] = row[0];
  stream(to[i][j], out, sizeof out);
}

static void advect(struct slab s, plane *to, plane *f) {
  fill_halo(s, f, sizeof *f, -1);
#pragma omp parallel
  {
    for (int band = 1; band < N; band += BAND)
#pragma omp for schedule(static) nowait
      for (int i = most(s.begin, 1); i < s.end; i++)
        for (int j = band; j < least(band + BAND, N); j++) advect_row(to, f, i, j);
    fence();
  }
}

int main(void) {
  const struct slab s = join(N);
  plane *q = allocate_slab(s, sizeof *q), *r = allocate_slab(s, sizeof *r);
#pragma omp parallel for
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < PITCH; k++) q[i][j][k] = r[i][j][k] = 1.0f + (i * 5 + j * 3 + k) % 17;

  const double start = stopwatch();
  for (int step = 0; step < STEPS; step += 2) {
    advect(s, r, q);
    advect(s, q, r);
  }

  double checksum = 0.0;
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) checksum += (double)q[i][j][k] * q[i][j][k] * (1 + (i + 2 * j + 3 * k) % 9);
  checksum = sum_over_ranks(checksum);
  if (s.rank == 0) {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("checksum %.6e\n", checksum);
  }
  return MPI_Finalize();
}
