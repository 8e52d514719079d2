/* Shares that meet: red-black sweeps, scatters, columns, strides, flat and guarded pointers, overlapping arguments. */
#include <stdio.h>
#include <stdlib.h>

#define N 120
double grid[N][N], planes[3][N], turned[N][N], scattered[N], pairs[2 * N];
int order[N];

static void convolve(int n, double *to, const double *from, const double *taps, int reach) {
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = i - reach; j <= i + reach; j++)
      if (j >= 0 && j < n) sum += from[j] * taps[j - i + reach];
    to[i] = sum;
  }
}

static void flat(int rows, int columns, double *to, const double *from) {
#pragma xmp device loop (i, j)
  for (unsigned i = 0; i < (unsigned)rows; i++)
    for (int j = 0; j < columns; j++) {
      const long at = (long)i * columns + j;
      to[at] = from[at] / 2 + 1;
      to[at] += from[at] / 4;
    }
}

static void lower(int n, double matrix[n][n]) {
#pragma xmp device loop
  for (int i = 1; i < n; i++)
    for (int j = 0; j < i; j++) matrix[i][j] += matrix[i][i];
}

int main(void) {
  for (int i = 0; i < N; i++) {
    order[i] = i * 49 % N;
    for (int j = 0; j < N; j++) grid[i][j] = (i * 3 + j * j) % 19;
  }
  for (int sweep = 0; sweep < 6; sweep++) {
#pragma xmp device loop
    for (int i = 1; i < N - 1; i++)
      for (int j = 1 + (i + sweep) % 2; j < N - 1; j += 2)
        grid[i][j] = 0.25 * (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]);
  }
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    for (int q = 0; q < 3; q++) planes[q][i] = grid[(i + q) % N][q];
    pairs[2 * i] = planes[0][i];
    pairs[2 * i + 1] = -planes[2][i];
  }
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    scattered[order[i]] = pairs[i] + i;
    for (int j = 0; j < N; j++) turned[j][i] = grid[i][j];
  }
#pragma xmp device loop (j)
  for (int i = 1; i < 9; i++)
    for (int j = 0; j < N; j++) turned[i][j] += turned[i - 1][N - 1 - j];

  const int n = 40000;
  const double taps[5] = {1, 2, 3, 4, 5};
  double *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y);
  for (int i = 0; i < n; i++) x[i] = i % 23;
  convolve(n, y, x, taps, 2);
  flat(200, 200, x, y);
  flat(200, 200, x, x);
  lower(N, turned);

  double check = 0;
  for (int i = 0; i < n; i++) check += x[i] * (i % 5);
  for (int i = 0; i < N; i++) {
    check += (i + 1) * (scattered[i] + planes[1][i] + pairs[N + i]);
    for (int j = 0; j < N; j++) check += turned[i][j] * ((i + 2 * j) % 7);
  }
#pragma xmp nodes p[*]
#pragma xmp task on p[0]
  printf("%.10e\n", check);
  return 0;
}
