/* A smoother that first sums neighbouring rows into scratch lines. */
#include "shape.h"

enum { N = 98 };

static void smooth(int n, double (*in)[N][N], double (*out)[N][N]) {
#pragma xmp device loop
  for (int z = 1; z < n - 1; z++)
    for (int y = 1; y < n - 1; y++) {
      double face[N], edge[N];
      for (int x = 0; x < n; x++) {
        face[x] = in[z][y - 1][x] + in[z][y + 1][x] + in[z - 1][y][x] + in[z + 1][y][x];
        edge[x] = in[z - 1][y - 1][x] + in[z - 1][y + 1][x] + in[z + 1][y - 1][x] + in[z + 1][y + 1][x];
      }
      for (int x = 1; x < n - 1; x++)
        out[z][y][x] = 0.2 * in[z][y][x] + 0.1 * face[x] + 0.05 * (edge[x - 1] + edge[x + 1]);
    }
}

static void compute(void) {
  void *u = numbers(N * N * N), *v = numbers(N * N * N);
  for (int step = 0; step < 60; step++) {
    smooth(SIZE(N), u, v);
    smooth(SIZE(N), v, u);
  }
}
