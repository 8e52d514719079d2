// OpenMP's pragmas before, after and inside loop directives, over blocks and cycles.
// RUN: xmpcc -omp -O2 -Wall -Werror %s -o %t
// RUN: gcc %s -o %t.serial && %t.serial > %t.expected
// RUN: OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %mpirun 2 %t | diff - %t.expected
#include <stdio.h>

#define N 29
long a[N][N], b[N][N];
#pragma xmp nodes p[*][1]
#pragma xmp template t[N][N], c[N][N]
#pragma xmp distribute t[block][block] onto p
#pragma xmp distribute c[cyclic(2)][cyclic] onto p
#pragma xmp align a[i][j] with t[i][j]
#pragma xmp align b[i][j] with c[i][j]

int main(void) {
  long sum = 0;
  int i, j;
#pragma omp parallel for private(j)
#pragma xmp loop on t[i][j]
  for (i = 0; i < N; i++)
    for (j = 0; j < N; j++) a[i][j] = i * j;
#pragma xmp loop on c[i][j]
#pragma omp parallel for collapse(2)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) b[i][j] = i - 2 * j;
#pragma omp parallel
  {
#pragma xmp loop on t[i][*]
#pragma omp for
    for (int i = 1; i < N; i += 2)
#pragma xmp loop on t[i][j]
      for (int j = 0; j < N; j++) a[i][j] += 3;
#pragma omp single
#pragma xmp task on t[0][0]
    a[0][0] = 7;
  }
#pragma xmp loop on t[i][j] reduction(+:sum)
  for (int i = 0; i < N; i++)
#pragma omp parallel for reduction(+:sum)
    for (int j = 0; j < N; j++) sum += a[i][j] * (j + 1);
#pragma omp parallel for reduction(+:sum)
#pragma xmp loop on c[i][j] reduction(+:sum)
  for (int i = N - 1; i >= 0; i -= 3)
    for (int j = 0; j < N; j++) sum += b[i][j] * i;
#pragma xmp task on p[0][0]
  printf("%ld\n", sum);
  return 0;
}
