/* kernels/stencil27.c with MPI + OpenMP. Rows are aligned, and are taken in bands that stay in the cache from plane to
   plane. The nine rows around a row are summed once, and each sum serves three points. Results bypass the
   cache. */
#include "slab.h"

#define CENTRE 0.36
#define FACE 0.07
#define EDGE 0.015
#define CORNER 0.005
#define PITCH ((N + 7) / 8 * 8)
#define BAND (1 + 8192 / PITCH)

typedef double plane[N][PITCH];

static inline void diffuse_row(plane *restrict to, plane *restrict f, int i, int j) {
  _Alignas(64) double level[PITCH], beside[8 + PITCH + 8];
  beside[7] = beside[8 + PITCH] = 0.0;
#pragma omp simd
  for (int k = 0; k < PITCH; k++) {
    const double near = (f[i - 1][j][k] + f[i + 1][j][k]) + (f[i][j - 1][k] + f[i][j + 1][k]);
    const double far = (f[i - 1][j - 1][k] + f[i - 1][j + 1][k]) + (f[i + 1][j - 1][k] + f[i + 1][j + 1][k]);
    level[k] = CENTRE * f[i][j][k] + FACE * near + EDGE * far;
    beside[8 + k] = FACE * f[i][j][k] + EDGE * near + CORNER * far;
  }
#pragma omp simd
  for (int k = 0; k < PITCH; k++) level[k] += beside[7 + k] + beside[9 + k];
  level[0] = f[i][j][0];
  level[N - 1] = f[i][j][N - 1];
  stream(to[i][j], level, sizeof level);
}

static void diffuse(struct slab s, plane *to, plane *f) {
  fill_halo(s, f, sizeof *f, -1);
  fill_halo(s, f, sizeof *f, 1);
#pragma omp parallel
  {
    for (int band = 1; band < N - 1; band += BAND)
#pragma omp for schedule(static) nowait
      for (int i = most(s.begin, 1); i < least(s.end, N - 1); i++)
        for (int j = band; j < least(band + BAND, N - 1); j++) diffuse_row(to, f, i, j);
    fence();
  }
}

int main(void) {
  const struct slab s = join(N);
  plane *u = allocate_slab(s, sizeof *u), *v = allocate_slab(s, sizeof *v);
#pragma omp parallel for
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < PITCH; k++) u[i][j][k] = v[i][j][k] = 1.0 + (i * 5 + j * 3 + k) % 17;

  const double start = stopwatch();
  for (int step = 0; step < STEPS; step += 2) {
    diffuse(s, v, u);
    diffuse(s, u, v);
  }
  const double seconds = stopwatch() - start;

  double checksum = 0.0;
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) checksum += u[i][j][k] * u[i][j][k] * (1 + (i + 2 * j + 3 * k) % 9);
  checksum = sum_over_ranks(checksum);
  if (s.rank == 0) {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("checksum %.9e\n", checksum);
  }
  return MPI_Finalize();
}
