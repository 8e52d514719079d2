/* Conjugate gradients on a matrix in compressed sparse rows. The later rows are much longer than the first, so equal
   shares of the work are unequal shares of the rows. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "stopwatch.h"

#ifndef N
#define N 1500
#endif
#ifndef STEPS
#define STEPS 40
#endif

static double x[N], b[N], r[N], d[N], q[N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: x, b, r, d, q

/* A node has its own rows, from `first` on. The column numbers are global. */
struct matrix {
  int first, rows;
  long entries;
  long *start;
  int *column;
  double *value;
};

/* Rows i and i + k^2 are coupled for each k up to this. */
static int reach(int i) { return 1 + (int)(16L * i / N); }

/* Returns the number of entries, and stores them unless `column` is null. */
static int make_row(int i, int *column, double *value) {
  int count = 1;
  double diagonal = 1;
  for (int k = -reach(i); k <= reach(i); k++) {
    const int j = i + k * abs(k);
    if (k == 0 || j < 0 || j >= N || abs(k) > reach(j)) continue;
    diagonal += 1.0 / abs(k);
    if (column) column[count] = j, value[count] = -1.0 / abs(k);
    count++;
  }
  if (column) column[0] = i, value[0] = diagonal;
  return count;
}

static void count_row(struct matrix *a, int i) {
  if (a->rows++ == 0) a->first = i;
  a->entries += make_row(i, NULL, NULL);
}

static void fill_row(struct matrix *a, int i) {
  long *start = &a->start[i - a->first];
  start[1] = start[0] + make_row(i, a->column + start[0], a->value + start[0]);
}

static struct matrix make_matrix(void) {
  struct matrix a = {0};
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) count_row(&a, i);
  a.start = calloc(a.rows + 1, sizeof *a.start);
  a.column = malloc(a.entries * sizeof *a.column);
  a.value = malloc(a.entries * sizeof *a.value);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) fill_row(&a, i);
  return a;
}

/* q = A d. Returns d . q. The runtime fetches the elements of d that other nodes own. */
static double multiply(const struct matrix *a) {
  double product = 0;
#pragma xmp device loop on t[i] reduction(+:product)
  for (int i = 0; i < N; i++) {
    const int row = i - a->first;
    double sum = 0;
    for (long k = a->start[row]; k < a->start[row + 1]; k++) sum += a->value[k] * d[a->column[k]];
    q[i] = sum;
    product += d[i] * sum;
  }
  return product;
}

int main(void) {
  const struct matrix a = make_matrix();
  double squared = 0;
#pragma xmp device loop on t[i] reduction(+:squared)
  for (int i = 0; i < N; i++) {
    b[i] = r[i] = d[i] = 1 + i % 7;
    squared += b[i] * b[i];
  }

  const double start = stopwatch(), initial = squared;
  for (int step = 0; step < STEPS; step++) {
    const double alpha = squared / multiply(&a), previous = squared;
    squared = 0;
#pragma xmp device loop on t[i] reduction(+:squared)
    for (int i = 0; i < N; i++) {
      x[i] += alpha * d[i];
      r[i] -= alpha * q[i];
      squared += r[i] * r[i];
    }
    const double beta = squared / previous;
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++) d[i] = r[i] + beta * d[i];
  }

  /* The true residual, not the recurrence's. */
#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++) d[i] = x[i];
  const double energy = multiply(&a);
  double residual = 0;
#pragma xmp device loop on t[i] reduction(+:residual)
  for (int i = 0; i < N; i++) residual += (b[i] - q[i]) * (b[i] - q[i]);
  const int converged = sqrt(residual / initial) < 1e-6;
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("energy %.8e, residual %s 1e-6\n", energy, converged ? "below" : "above");
  }
  free(a.value), free(a.column), free(a.start);
  return STEPS >= 40 && !converged;
}
