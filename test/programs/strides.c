/* Schedules for strided and narrow data: transpositions, interleaved stores, gathers of neighbours, sums of bytes, and
   an edge whose width is a variable. Also flat loops that divide their index, and nests over short rows. ranks: 1 */
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 300 * 300 };
static double a[MOST], b[MOST];
static unsigned char pixels[MOST];
static struct point { float x, y, z; } points[MOST / 3];
static struct quad { short parts[3], last; } quads[MOST / 4];

static void show(const char *what) {
  double sum = 0;
  for (int i = 0; i < MOST; i++) {
    sum += (a[i] + 3 * b[i] + points[i / 3].x - points[i / 3].z + quads[i / 4].parts[i % 3] + quads[i / 4].last) * (i % 13 + 1);
    a[i] = i * 7 % 64, b[i] = i % 5, pixels[i] = i * 2654435761u >> 13;
  }
  printf("%s %.0f\n", what, sum);
}

static void turn(int rows, int columns, double *to, double *from) {
#pragma xmp device loop
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) to[j * rows + i] += from[i * columns + j]++;
  show("transposed");
  const int side = rows / 7 + 1;
  double (*in)[side][side] = (void *)from, (*out)[side][side] = (void *)to;
#pragma xmp device loop
  for (int i = side - 1; i >= 0; i--)
    for (int j = 1; j < side; j++)
      for (int k = 2; k < side; k++) out[i][j][k] = in[k][j][i];
  show("permuted");
}

static void interleave(int n, double *to, const double *from) {
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    const double one = from[2 * i], other = from[2 * i + 1];
    to[2 * i + 1] = one - other, to[2 * i] = one + other;
  }
#pragma xmp device loop
  for (int i = 0; i < n; i++) to[2 * i] = from[2 * i + 1] + 1, to[2 * i + 1] = from[2 * i] * 2;
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    points[i].z = i % 9, points[i].x += 2, points[i].y = points[i].x;
    quads[i] = (struct quad){{i % 3, i % 5, i % 7}, -i % 11};
  }
  double complex *z = (double complex *)to;
#pragma xmp device loop
  for (int i = 0; i < n; i++) z[i] *= z[i] + I;
  show("interleaved");
}

static void narrow(int n, int width) {
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    int sum = 0;
    for (int k = 0; k < width; k++) sum += abs(pixels[3 * i + k] - pixels[n + k]);
    const int row = pixels[i] % 50;
    b[i] = sum + a[row * width + i % 4] - a[row * width + i % 4 + 1] + a[n + row - 1];
  }
  show("narrow");
#pragma xmp device loop
  for (int i = 0; i < n; i++) b[i] = i >= width && a[i - width] + 3 > a[i] ? a[i - width] + 3 : a[i];
  show("shifted");
#pragma xmp device loop
  for (int i = 0; i < n; i++) b[i] = i < width || i >= n - width ? 0 : a[i - width] + a[i + width] * a[i];
  show("bordered");
}

static void flat(int from, int nx, int ny, unsigned long cells, double *to, const double *in) {
#pragma xmp device loop
  for (int p = 0; p < (int)cells; p++) {
    const int i = p % nx, j = p / nx % ny, k = p / (nx * ny);
    if (i > 0 && i < nx - 1 && j > 0) to[p] = in[p - 1] + in[p + 1] * k + in[p - nx];
  }
  show("unflattened");
  const int plane = nx * ny;
#pragma xmp device loop
  for (unsigned long p = 0; p < cells; p++) to[p] = in[p % plane / nx] + in[p % plane % nx] * (p / plane) + p % 17;
  show("by planes");
  for (int by = -20; by <= 20; by += 20) {
#pragma xmp device loop
    for (int p = from; p < 100; p++) to[p - from] = by != 0 ? (p + 3) / by * 100 + (p + 3) % by : p;
    show("signed");
  }
#pragma xmp device loop
  for (int i = 1; i < ny; i++)
    for (int k = 0; k < nx + from; k++) to[i * (nx + from) + k] += in[(i + 1) * (nx + from) + k];
  double (*out)[3] = (void *)to;
  const double (*rows)[3] = (const void *)in;
#pragma xmp device loop
  for (int i = 1; i < nx; i++)
    for (int k = 0; k < 3; k++) out[i][k] += rows[i - 1][k] * rows[i + 1][k];
  show("collapsed");
}

int main(void) {
  show("start");
  turn(256, 290, a, b), turn(33, 40, b, a), turn(297, 256, a, b);
  flat(-50, 53, 7, 3001, a, b), flat(0, 1, 40, 500, b, a), flat(-9, 5, 3, 90, a, b);
  for (int n = 3; n < 3000; n *= 7) interleave(n, a, b), interleave(n + 1, a, a), narrow(n, n % 40 + 16);
}
