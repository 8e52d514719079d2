/* Contractions that span several cache blocks and device tiles, in the shapes that people write them in. */
#include <stdio.h>

#define LONG 1100
#define BATCH 3
static unsigned a[600][LONG], b[LONG][LONG], c[600][LONG], where[600][LONG];
static unsigned left[BATCH][20][6][7], right[BATCH][6][7][33], out[BATCH][20][33];

#pragma xmp nodes p[*]

static void show(const char *title, int rows, int columns) {
  unsigned sum = 0;
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) sum = sum * 31 + c[i][j] + where[i][j];
#pragma xmp task on p[0]
  printf("%s %u\n", title, sum);
}

static void scaled(int rows, int columns, int inner, unsigned alpha, unsigned beta) {
#pragma xmp device loop
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < columns; j++) c[i][j] *= beta;
    for (int k = 0; k < inner; k++) {
      const unsigned factor = alpha * a[i][k];
      for (int j = 0; j < columns; j++) c[i][j] += factor * b[k][j];
    }
  }
  show("scaled", rows, columns);
}

/* Both operands lie across the sweep, and the order within it shows. */
static void ordered(int rows, int columns, int inner) {
#pragma xmp device loop
  for (int i = 1; i < rows; i++)
    for (int j = 2; j < columns; j++) {
      const unsigned old = c[i][j];
      unsigned hash = i + j, best = 0;
      int at = -1;
      for (int k = 3; k < inner; k++) {
        hash = hash * 3 + (a[k][i] ^ b[j][k]);
        if (k != j && hash > best) best = hash, at = k;
      }
      c[i][j] = old + best;
      where[i][j] = at;
    }
  show("ordered", rows, columns);
}

static void shortest(int rows, int columns, int inner) {
#pragma xmp device loop
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      for (int k = 0; k < inner; k++)
        if (a[i][k] + b[k][j] < c[i][j]) c[i][j] = a[i][k] + b[k][j];
  show("shortest", rows, columns);
}

static void batched(void) {
#pragma xmp device loop
  for (int n = 0; n < BATCH; n++)
    for (int i = 0; i < 20; i++)
      for (int j = 0; j < 33; j++)
        for (int k = 0; k < 6; k++)
          for (int l = 1; l < 7; l++) out[n][i][j] += left[n][i][k][l] * right[n][k][l][j];
  for (int n = 0; n < BATCH * 20 * 33; n++) c[0][n % 500] += out[n / 660][n / 33 % 20][n % 33];
  show("batched", 1, 500);
}

/* What a GPU's matrix units take. The numbers are whole, so nothing is rounded. */
static void real(int rows, int columns, int inner) {
  static double x[140][30], y[140][30], z[140][140];
  for (int i = 0; i < 140; i++)
    for (int k = 0; k < 30; k++) x[i][k] = a[i + 1][k], y[i][k] = b[k][i];
#pragma xmp device loop
  for (int i = 1; i < rows; i++)
    for (int j = 2; j < columns; j++)
      for (int k = 3; k < inner; k++) z[i][j] += y[j][k] * x[i][k];
  for (int n = 0; n < 140 * 140; n++) c[n / 140][n % 140] = z[n / 140][n % 140];
  show("real", 140, 140);
}

/* Every iteration sweeps the same operand. */
static void common(int rows, int inner) {
  unsigned total = 0;
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < rows; i++) {
    unsigned hash = i;
    for (int k = 5; k < inner; k++) hash = hash * 5 + (b[0][k] ^ a[i][0]);
    total += c[i][0] = hash;
  }
  c[0][0] += total;
  show("common", rows, 1);
}

int main(void) {
  for (unsigned i = 0; i < LONG; i++)
    for (unsigned j = 0; j < LONG; j++) {
      b[i][j] = (i * 7919 + j * j) % 1009;
      if (i < 600) a[i][j] = (i * j + 3 * i) % 997, c[i][j] = i + 5 * j;
    }
  for (int n = 0; n < BATCH; n++)
    for (int k = 0; k < 42; k++)
      for (int j = 0; j < 33; j++) {
        right[n][k / 7][k % 7][j] = b[k + n][j];
        if (j < 20) left[n][j][k / 7][k % 7] = a[j + n][k];
      }
  scaled(13, LONG, LONG, 3, 5);
  scaled(600, 50, 530, 7, 2);
  scaled(9, 9, 0, 1, 3);
  ordered(70, 101, 600);
  shortest(140, 70, 40);
  batched();
  real(135, 139, 30);
  real(20, 11, 8);
  common(333, 300);
  return 0;
}
