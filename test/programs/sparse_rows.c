/* Pointers whose extents follow from row starts in memory, which the host then changes. */
#include <stdio.h>
#include <stdlib.h>

struct shape { int columns; };

static void multiply(int n, const int *row, const double *value, const int *column, const double *x, double *y) {
#pragma xmp device loop cost(row[i + 1] - row[i])
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = row[i]; k < row[i + 1]; k++) sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

static void scale(int n, const size_t *start, double *value, const struct shape *shape, double *dense) {
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    const size_t begin = start[i], end = start[i + 1];
    for (size_t k = begin; k < end; k++) value[k] *= 1 + 0.01 * (double)(k - begin);
  }
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < shape->columns; j++) dense[i * shape->columns + j] += i - j;
}

int main(void) {
  const int n = 300;
  const struct shape shape = {3};
  int *row = malloc((n + 1) * sizeof *row), *column = malloc(9 * n * sizeof *column);
  size_t *start = malloc((n + 1) * sizeof *start);
  double *value = malloc(9 * n * sizeof *value), *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y);
  double *dense = calloc(3 * n, sizeof *dense), check = 0;
  for (int k = 0; k < 9 * n; k++) column[k] = k * 17 % n, value[k] = 1.0 / (1 + k % 7);
  for (int i = 0; i < n; i++) x[i] = i % 5;
#pragma xmp device replicate (x[0:n])
  for (int step = 0; step < 6; step++) {
    if (step % 2 == 0) {
      start[0] = row[0] = 0;
      for (int i = 0; i < n; i++) start[i + 1] = row[i + 1] = row[i] + i % (4 + step);
    }
    multiply(n, row, value, column, x, y);
    scale(n, start, value, &shape, dense);
    for (int i = 0; i < n; i++) x[i] = y[i] / 8 + dense[3 * i + 2] / 1000;
  }
  for (int i = 0; i < n; i++) check += x[i] * (1 + i % 3);
#pragma xmp nodes p[*]
#pragma xmp task on p[0]
  printf("%.10e\n", check);
  return 0;
}
