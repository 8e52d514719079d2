/* Triangular and imperfect contractions, at sizes around those of tiles and of cache blocks. ranks: 1 */
#include <stdio.h>

#define MOST 600
static unsigned a[MOST][MOST], b[MOST][MOST], c[MOST][MOST], sums[MOST];

static void show(const char *title, int n) {
  unsigned sum = 0;
  for (int i = 0; i < MOST; i++)
    for (int j = 0; j < MOST; j++) sum = sum * 31 + c[i][j] + sums[i];
  printf("%s %d %u\n", title, n, sum);
}

static void products(int n, int m, int depth) {
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++) c[i][j] *= 3;
    for (int k = 0; k < depth; k++)
      for (int j = 0; j <= i; j++) c[i][j] += a[i][k] * b[j][k] + b[i][k] * a[j][k];
  }
  show("lower", n);
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    c[i][i] = 1;
    for (int j = i + 1; j < n; j++) {
      c[i][j] = 0;
      for (int k = 0; k < depth; k++) c[i][j] += a[k][i] * a[k][j];
      c[j][i] = c[i][j] /= 3;
    }
  }
  show("mirrored", n);
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 2; k < i; k++) c[i][j] = c[i][j] * 3 + a[i][k] * b[k][j];
  show("rising sweep", n);
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      unsigned sum = i;
      for (int k = j + 1; k < depth; k++) sum = sum * 3 + a[i][k] * b[k][j];
      c[i][j] = sum;
    }
  show("sweep by column", n);
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    unsigned line[MOST], scale = sums[i] % 7, total = 0;
    for (int j = 0; j < m; j++) {
      line[j] = scale;
      for (int k = 0; k < depth; k++) line[j] += c[i][k] * b[k][j];
    }
    for (int j = 0; j < m; j++) total = total * 5 + (c[i][j] = line[j]);
    sums[i] = total + scale;
  }
  show("through a line", n);
}

static void columns(int n, int m) {
#pragma xmp device loop
  for (int j = 0; j < m; j++) {
    unsigned carried = sums[j];
    for (int i = 0; i < n; i++) {
      for (int k = i + 1; k < n; k++) c[i][j] += a[k][i] * c[k][j];
      c[i][j] ^= carried;
    }
    for (int i = n - 1; i >= 0; i--) c[i][j] = carried = carried * 3 + c[i][j];
    sums[j] = carried;
  }
  show("columns", n);
}

/* Each row of a column takes in all the rows before it, or all those after it. */
static void substitute(unsigned *flat, int n, int m, int stride) {
#pragma xmp device loop
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      for (int k = i + 1; k < n; k++) c[i][j] = c[i][j] * 3 + a[k][i] * c[k][j];
      c[i][j] ^= i;
    }
  show("later rows", n);
#pragma xmp device loop
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++) {
      unsigned sum = c[j][i] += 7;
      for (int k = 60; k <= i; k++) sum = sum * 5 - a[i][k] * c[j][k];
      c[j][i] = sum / 3;
    }
  show("earlier rows", n);
#pragma xmp device loop
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      unsigned sum = flat[i * stride + j];
      for (int k = 0; k < i; k++) sum = sum * 3 + a[i][k] * flat[k * stride + j];
      flat[i * stride + j] = sum;
    }
  show("flat rows", n);
}

/* The pivot's own column changes, so the order along a row matters. */
static void relax(unsigned *flat, int n, int k, int distance) {
#pragma xmp device loop
  for (int i = k + 1; i < n; i++)
    for (int j = 0; j < n; j++) c[i][j] += c[i][k] * c[k][j];
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 40; j++) flat[i * MOST + j + 50] += flat[i * MOST + k] ^ flat[i * MOST + j + 50 + distance];
  show("pivot", k);
}

/* An element stays in a register only if the loop reads it under no other name. */
static void factorise(int n) {
  for (int j = 1; j < n; j += 13) {
#pragma xmp device loop
    for (int i = j + 1; i < n; i++) {
      for (int k = 0; k < j; k++) c[i][j] -= c[i][k] * c[j][k];
      for (int k = 0; k <= j; k++) c[i][j - 1] += c[i][k] * 3;
    }
  }
  show("factors", n);
}

static unsigned weight(unsigned key) {
  static const unsigned table[3][7] = {{5, 1, 4}, {[3] = 9, 2}, {7, 7, 8, 1, 3, 6, -2}};
  return table[key % 3][key % 7];
}

static void smooth(int n) {
#pragma xmp device loop
  for (int i = 1; i < 50; i++) {
    unsigned pairs[64], running[64];
    for (int j = 0; j < n; j++) pairs[j] = a[i - 1][j] + weight(a[i + 1][j]);
    for (int j = 0; j < n; j++) running[j] = pairs[j] + (j > 0 ? running[j - 1] : weight(i));
    for (int j = 1; j < n - 1; j++) c[i][j] = pairs[j - 1] * pairs[j + 1] + running[j];
  }
  show("scratch lines", n);
}

int main(void) {
  static const int sizes[][3] = {{0, 3, 9}, {1, 1, 0}, {7, 13, 9}, {25, 8, 31}, {49, 590, 20}, {550, 37, 530}};
  for (int i = 0; i < MOST; i++)
    for (int j = 0; j < MOST; j++) a[i][j] = i * 7 + j * j, b[i][j] = i * i + 3 * j + 1, c[i][j] = i + j;
  for (int each = 0; each < 6; each++) products(sizes[each][0], sizes[each][1], sizes[each][2]);
  for (int each = 0; each < 5; each++) columns(sizes[each][0], sizes[each][1]);
  substitute(&c[0][0], 5, 40, MOST);
  substitute(&c[0][0], 97, 37, 0);
  substitute(&c[0][0], 150, 590, MOST);
  for (int k = 0; k < 100; k += 11) relax(&c[0][0], 90, k, k - 44);
  for (int n = 2; n < 64; n += 6) smooth(n);
  factorise(200);
  return 0;
}
