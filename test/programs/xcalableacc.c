/* XcalableACC: `xmp loop` before OpenACC's and OpenMP's loops, a periodic `reflect_init`, and a reduction that is
   each node's own until a directive combines it.   xmpcc: --device-loops=openmp,openacc */
#include <stdio.h>

#define N 96
#define M 40

double u[N][M], v[N][M];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align[i][*] with t[i] ::u, v
#pragma xmp shadow u[1][0]

int main(void) {
  double sum = 0, squares = 0, x;
  int i, j;
#pragma xmp loop[i] on t[i]
#pragma omp parallel for private(j)
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++) u[i][j] = (i * i + j) % 17;
#pragma acc data copy(u) create(v)
  {
#pragma xmp reflect_init(u) width(/ periodic / 1, 0) acc
    for (int step = 0; step < 3; step++) {
#pragma xmp reflect_do(u) acc
#pragma xmp loop on t[i] reduction(+ : sum)
#pragma acc parallel loop collapse(2)
      for (i = 0; i < N; i++)
        for (j = 0; j < M; j++) {
          x = u[(i + N - 1) % N][j] + u[(i + 1) % N][j];
          v[i][j] = x / 2;
          sum += x * i;
        }
#pragma acc kernels
      {
#pragma xmp loop on t[i]
        for (i = 0; i < N; i++)
          for (j = 0; j < M; j++) u[i][j] = v[i][j];
      }
    }
#pragma acc parallel loop reduction(+ : squares)
#pragma xmp loop on t[i]
    for (i = 0; i < N; i++)
      for (j = 0; j < M; j++) squares += u[i][j] * u[i][j];
#pragma xmp reduction(+ : squares) acc
  }
#pragma xmp task on p[0]
  printf("%.4f %.6f\n", sum, squares);
  return 0;
}
