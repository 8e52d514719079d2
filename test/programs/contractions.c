/* Register tiles: other operators, types, loop orders and accumulators, at sizes that leave remainders. */
#include <stdio.h>

#define ROWS 107
#define INNER 23
#define COLUMNS 45
float a[ROWS][INNER], b[INNER][COLUMNS], transposed[COLUMNS][INNER];
float ijk[ROWS][COLUMNS], ikj[ROWS][COLUMNS], byrows[ROWS][COLUMNS];
int shortest[ROWS][COLUMNS];
double re[ROWS][COLUMNS], im[ROWS][COLUMNS];

#pragma xmp nodes p[*]
#pragma xmp template t[ROWS]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: a, ijk, ikj, byrows, shortest, re, im

static void multiply(int inner, int columns) {
#pragma xmp device loop on t[i]
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < columns; j++)
      for (int k = 0; k < inner; k++) ijk[i][j] += a[i][k] * b[k][j];
#pragma xmp device loop on t[i]
  for (int i = 0; i < ROWS; i++)
    for (int k = 0; k < inner; k++)
      for (int j = 1; j < columns; j++) ikj[i][j] -= a[i][k] * b[k][j];
  /* Each row is summed on the way, and in the second loop the product uses that sum. */
#pragma xmp device loop on t[i]
  for (int i = 0; i < ROWS; i++)
    for (int k = 0; k < inner; k++) {
      const float factor = a[i][k];
      if (columns > 9) ijk[i][0] += factor;
      for (int j = 0; j < columns; j++) ikj[i][j] += factor * b[k][j];
    }
#pragma xmp device loop on t[i]
  for (int i = 0; i < ROWS; i++) {
    float sum = 0;
    for (int k = 0; k < inner; k++) {
      sum += a[i][k];
      for (int j = 0; j < columns; j++) ikj[i][j] += sum * b[k][j];
    }
  }
}

int main(void) {
  int i, j, k;
  double x, y, total = 0;
  for (k = 0; k < INNER; k++)
    for (j = 0; j < COLUMNS; j++) transposed[j][k] = b[k][j] = (k * 7 + j * 3) % 13 - 6;
#pragma xmp loop on t[i]
  for (i = 0; i < ROWS; i++)
    for (k = 0; k < INNER; k++) a[i][k] = (i * 5 + k) % 11 - 3;

  multiply(INNER, COLUMNS);
  multiply(0, COLUMNS);
  multiply(3, 5);
#pragma xmp device loop (i, j) on t[i] reduction(+:total)
  for (i = 0; i < ROWS; i++)
    for (j = 0; j < COLUMNS; j++) {
      float sum = 0;
      for (k = 0; k < INNER; k++) sum += a[i][k] * transposed[j][k];
      byrows[i][j] = sum;
      total += sum;
    }
#pragma xmp device loop on t[i]
  for (i = 0; i < ROWS; i++)
    for (j = 0; j < COLUMNS; j++) {
      int best = 1000;
      for (k = 0; k < INNER; k++) {
        int through = (int)a[i][k] + (int)b[k][j];
        if (through < best) best = through;
      }
      shortest[i][j] = best;
    }
#pragma xmp device loop on t[i]
  for (i = 0; i < ROWS; i++)
    for (j = 0; j < COLUMNS; j++) {
      x = y = 0;
      for (k = 1; k < INNER; k++) {
        x += a[i][k] * b[k][j] - a[i][k - 1] * b[k - 1][j];
        y += a[i][k] * b[k - 1][j] + a[i][k - 1] * b[k][j];
      }
      re[i][j] = x;
      im[i][j] = y;
    }

  double check[6] = {0};
#pragma xmp loop on t[i] reduction(+:check)
  for (i = 0; i < ROWS; i++)
    for (j = 0; j < COLUMNS; j++) {
      const double weight = 1 + (i * 3 + j) % 17;
      const double values[6] = {ijk[i][j], ikj[i][j], byrows[i][j], shortest[i][j], re[i][j], im[i][j]};
      for (k = 0; k < 6; k++) check[k] += weight * values[k];
    }
#pragma xmp task on p[0]
  for (k = 0; k < 6; k++) printf("%.0f %.0f\n", check[k], total);
  return 0;
}
