/* Counters and guards of other types than int, and aliases that a loop writes through. Each loop must reach a
   device. ranks: 1 */
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wsign-compare"

enum { ROWS = 9, COLUMNS = 21 };
long grid[ROWS][256];
int row, column, *const indices[] = {&row, &column};
static void show(void) { printf("%d %d %d\n", row, column, *indices[1]); }
static size_t flat(size_t i, size_t j, size_t width) { return i * width + j; }

static void sweep(unsigned rows, unsigned columns, const long *in, long *out) {
#pragma xmp device loop
  for (int i = 0; i < (int)rows; i++) {
    for (short j = 0; j < (int)columns; j++) out[flat(i, j, columns)] += in[i * columns + j];
    for (unsigned char j = columns; j > 0; j--) out[i * columns + j - 1] += j;
    for (signed char j = 0; j < COLUMNS; j += 4) out[i * columns + j] *= 3;
    for (int j = 0; j < columns; j++) out[i * columns + j] ^= j;
  }
#pragma xmp device loop
  for (unsigned k = 0; k < rows * columns; k++) {
    const int i = k / columns;
    const unsigned j = k % columns;
    if (i > 0) out[k] += in[(i - 1) * COLUMNS + j];
    if (j - 1 < columns) out[k] += in[i * columns + (j - 1)];
    out[k] += in[(j - 1 + 1) + i * (long)columns];
    if ((int)k % columns > 0) out[k] += in[flat(i, (int)k % columns - 1, columns)];
    out[k] += in[flat(i + 1 < (int)rows ? i + 1 : i, j + 1 < columns ? j + 1 : j, columns)];
  }
}

/* These counters wrap, and their loops end all the same. */
static void wrap(int end, unsigned beyond) {
#pragma xmp device loop
  for (int i = 0; i < ROWS; i++) {
    for (unsigned char j = 0; j < end; j += 100) grid[i][j] += 1;
    for (unsigned char j = 0; j < 250; j += 100) grid[i][j] += 10;
    for (signed char j = 120; j < beyond; j++) grid[i][j] += 100;
    for (unsigned char j = 250; j < end + 50; j++) {
      if (j == 3) break;
      grid[i][j] += 1000;
    }
  }
}

int main(void) {
  long *in = malloc(ROWS * COLUMNS * sizeof *in), *out = calloc(ROWS * COLUMNS, sizeof *out);
  long sum = 0, scratch = 0, *alias = &scratch, window[3], *middle = window + 1;
  for (int k = 0; k < ROWS * COLUMNS; k++) in[k] = k * k % 31;
  sweep(ROWS, COLUMNS, in, out);
  wrap(250, 200);

#pragma xmp device loop (row, column) reduction(+:sum)
  for (row = 0; row < ROWS; row++)
    for (column = 0; column < COLUMNS; column++) {
      scratch = out[row * COLUMNS + column];
      *alias += column;
      window[0] = row, middle[0] = scratch, middle[1] = 2;
      sum += (window[0] + window[1]) * window[2] * (column + 1);
    }
  show();
  for (int k = 0; k < ROWS * 256; k++) sum += grid[k / 256][k % 256] * k;
  printf("%ld %ld\n", sum, *alias);
  return 0;
}
