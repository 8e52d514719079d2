/* Pointers whose extents follow from row starts in memory, which the host then changes. Rows of every kind that a GPU
   passes through shared memory. */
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

/* Their results depend on the order along each row. */
static unsigned hashRows(int n) {
  enum { ROWS = 131, COLUMNS = 75, ENTRIES = 700 };
  static unsigned char table[ROWS][COLUMNS];
  static long begin[ROWS], end[ROWS];
  static unsigned entry[ENTRIES], hash[ROWS];
  unsigned all = 0;
  for (int k = 0; k < ENTRIES; k++) entry[k] = k * 2654435761u;
  for (int i = 0; i < ROWS; i++) {
    begin[i] = i * 89 % 500, end[i] = begin[i] + (i == 70 ? 150 : i < 64 ? 0 : i % 21 - 2);
    for (int j = 0; j < COLUMNS; j++) table[i][j] = i * 7 + j * j;
  }
#pragma xmp device loop reduction(^:all)
  for (int i = 0; i < ROWS; i++) { /* They overlap, and come in no order. A whole group's are empty. */
    unsigned h = i;
    for (long k = begin[i]; k < end[i]; k++) h = h * 31 + entry[k] + entry[k + 1] % 5 + (unsigned)k;
    hash[i] = h, all ^= h;
  }
#pragma xmp device loop
  for (int i = 1; i < ROWS; i += 2)
    for (int j = 3; j < n; j++) hash[i] = hash[i] * 33 + table[i - 1][j] * entry[j];
#pragma xmp device loop
  for (int i = 0; i < COLUMNS; i++) {
    unsigned h = hash[i];
    for (int j = i / 2; j <= i; j++) h = h * 17 + table[i][j];
    hash[i] = h;
  }
  for (int i = 0; i < ROWS; i++) all = all * 3 + hash[i];
  return all;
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
  const unsigned hash = hashRows(75) + hashRows(2);
#pragma xmp nodes p[*]
#pragma xmp task on p[0]
  printf("%.10e %u\n", check, hash);
  return 0;
}
