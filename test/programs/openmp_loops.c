/* OpenMP's loops as device loops: combined, in long regions, in called functions, and under `target`.
   xmpcc: --device-loops=openmp   ranks: 1 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 6000
#define M 24
#define PARALLEL_FOR _Pragma("omp parallel for") for

static double grid[N][M];
static long counts[16];
static double norm;

static void tally(int bin) {
#pragma omp atomic
  counts[bin] += 1;
}

/* Every thread of the team calls it. */
static void smooth(double *to, const double *from, int n) {
  double line[3];
  int i, k;
#pragma omp single
  norm = 0;
#pragma omp for reduction(+ : norm)
  for (i = 1; i < n - 1; i++) {
    for (k = 0; k < 3; k++) line[k] = from[i + k - 1];
    to[i] = (line[0] + 2 * line[1] + line[2]) / 4;
    norm += to[i];
  }
}

static void reverse_rows(double *scratch) {
#pragma omp for
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < M; j++) scratch[j] = grid[i][j];
    for (int j = 0; j < M; j++) grid[i][j] = scratch[M - 1 - j];
  }
}

static void reverse_all(void) {
  double scratch[M];
  reverse_rows(scratch);
}

static void regions(double *a, double *b) {
  double total = 0, least = 1e9;
  long bins[4] = {0};
  int step, where = -1;
#pragma omp parallel private(step) default(none) shared(a, b, total, least, where, bins)
  {
    double part = 0, low = 1e9;
    long own[4] = {0};
    int at = -1;
    for (step = 0; step < 3; step++) {
      smooth(b, a, N);
      smooth(a, b, N);
    }
    reverse_all();
#pragma omp for nowait
    for (int i = 0; i < N; i++) {
      part += a[i];
      own[i % 7 % 4]++;
    }
#pragma omp for nowait
    for (int i = 10; i < N - 10; i++)
      if (fabs(i - 1234.25) + a[i] / 1000 < low) {
        low = fabs(i - 1234.25) + a[i] / 1000;
        at = i;
      }
#pragma omp critical
    {
      total += part;
      for (int k = 0; k < 4; k++) bins[k] += own[k];
      if (low < least) least = low, where = at;
    }
  }
  printf("%.6f %.6f %ld %ld %d %.6f %g\n", norm, total, bins[0], bins[3], where, least, grid[17][2]);
}

static void offloaded(double *a, double *b) {
  double sum = 0, scale = 2, t;
  int i, j, order = 0;
#pragma omp target data map(tofrom : a[0 : N]) map(to : b[0 : N])
  {
#pragma omp target teams distribute parallel for simd depend(inout : order) nowait
    for (i = 0; i < N; i++) a[i] += scale * b[i];
#pragma omp target update from(a[0 : 1]) depend(inout : order) nowait
#pragma omp taskwait
#pragma omp target map(tofrom : sum)
#pragma omp teams distribute reduction(+ : sum) private(t)
    for (i = 0; i < N; i++) {
      t = 0;
#pragma omp parallel for reduction(+ : t)
      for (j = 0; j < M; j++) t += grid[i][j] * a[i];
      sum += t;
    }
#pragma omp target
    {
      double shift = a[1] + 1;
#pragma omp parallel for
      for (i = 0; i < N; i++) b[i] = a[i] + shift;
    }
#pragma omp target teams loop collapse(2)
    for (i = 0; i < N; i++)
      for (j = 0; j < M; j++) grid[i][j] += b[i];
  }
  printf("%.4f %.6f %.6f %d\n", sum, b[77], grid[N - 1][M - 1], order);
}

int main(void) {
  double *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b), x, top = 0, last = 0;
  int *list = malloc(N * sizeof *list), i, j, listed = 0, found = 0, slot;
  long sum = 0;

  PARALLEL_FOR(int k = 0; k < N; k++) a[k] = k % 13;
#pragma omp parallel for private(j, x)
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++) {
      x = a[i] + j;
      grid[i][j] = x * x;
    }
#pragma omp parallel for lastprivate(last) private(slot) if (N > 100) num_threads(3)
  for (i = 0; i < N; i++) {
    last = a[i] / 2;
    tally((int)a[i]);
    if (i == 4321) found = 1;
#pragma omp critical
    {
      if (a[i] * i > top) top = a[i] * i;
    }
    if (a[i] > 11) {
#pragma omp atomic capture
      {
        slot = listed;
        listed += 1;
      }
      list[slot] = i;
    }
  }
#pragma omp parallel for reduction(+ : sum)
  for (i = 0; i < listed; i++) sum += list[i];
  printf("%g %ld %d %g %d %ld\n", last, counts[12], found, top, listed, sum);
  regions(a, b);
  offloaded(a, b);
  free(a), free(b), free(list);
  return 0;
}
