/* OpenACC's loops as device loops, with the reductions and the independent loops of `kernels` found.
   xmpcc: --device-loops=openacc   ranks: 1 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 300
#define M 200

static double u[N][M], v[N][M];

#pragma acc routine seq
static double mean(double a, double b, double c, double d) { return (a + b + c + d) / 4; }

#pragma acc routine seq
static void split(double x, double *whole, double *rest) { *rest = x - (*whole = floor(x)); }

static double relax(int steps) {
  double change = 0;
  int i, j;
#pragma acc data copy(u) create(v)
#pragma acc kernels
  for (int step = 0; step < steps; step++) {
    change = 0;
    for (i = 1; i < N - 1; i++)
      for (j = 1; j < M - 1; j++) {
        v[i][j] = mean(u[i - 1][j], u[i + 1][j], u[i][j - 1], u[i][j + 1]);
        change = fmax(change, fabs(v[i][j] - u[i][j]));
      }
    for (i = 1; i < N - 1; i++)
      for (j = 1; j < M - 1; j++) u[i][j] = v[i][j];
  }
  return change;
}

static void scale(double *to, const double *from, int rows, int columns) {
#pragma acc kernels copyin(from[0 : rows * columns]) copyout(to[0 : rows * columns])
  for (int i = 0; i < rows; i++)
    for (int j = 1; j < columns - 1; j++) to[i * columns + j] += 2 * from[i * columns + j - 1];
}

int main(void) {
  double *flat = calloc(N * M, sizeof *flat), sum = 0, dot, line[M], top = 0, whole = 0, rest = 0;
  long bins[8] = {0};
  int i, j, all = 1;

#pragma acc enter data create(flat[0 : N * M])
#pragma acc parallel loop gang async(1)
  for (i = 0; i < N; i++)
#pragma acc loop vector
    for (j = 0; j < M; j++) u[i][j] = (i * 7 + j * 3) % 11;
#pragma acc wait
  printf("%.8f\n", relax(4));
  scale(flat, &u[0][0], N, M);

#pragma acc parallel present(flat) reduction(+ : sum) reduction(&& : all) if (N > 1)
  {
#pragma acc loop gang private(line)
    for (i = 0; i < N; i++) {
      dot = 0;
#pragma acc loop vector
      for (j = 0; j < M; j++) line[j] = flat[i * M + j] + 1;
#pragma acc loop vector reduction(+ : dot)
      for (j = 0; j < M; j++) dot += line[M - 1 - j] * u[i][j];
      sum += dot;
      all = all && dot > 0;
    }
  }
#pragma acc kernels loop independent collapse(2) copy(bins)
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++) {
#pragma acc atomic update
      bins[(int)u[i][j] % 8]++;
      if (u[i][j] * i > top) top = u[i][j] * i;
    }
#pragma acc parallel loop reduction(+ : sum)
  for (i = 0; i < N * M; i++) {
    split(flat[i], &whole, &rest);
    sum = sum + whole - 2 * rest;
  }
#pragma acc update self(flat[0 : N * M])
#pragma acc exit data delete (flat[0 : N * M])
  printf("%.4f %d %ld %ld %.6f %.6f\n", sum, all, bins[4], bins[5], top, flat[5 * M + 9]);
  free(flat);
  return 0;
}
