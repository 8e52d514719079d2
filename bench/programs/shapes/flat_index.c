/* A stencil in one flat loop, which finds its three indices by division, as codes from GPUs do. */
#include "shape.h"

static void compute(void) {
  const int nx = SIZE(100), ny = SIZE(90), nz = SIZE(80);
  double *from = numbers(nx * ny * nz), *to = numbers(nx * ny * nz);
  for (int step = 0; step < 40; step++) {
#pragma xmp device loop
    for (int p = 0; p < nx * ny * nz; p++) {
      const int i = p % nx, j = p / nx % ny, k = p / (nx * ny);
      if (i > 0 && i < nx - 1 && j > 0 && j < ny - 1 && k > 0 && k < nz - 1)
        to[p] = (from[p - 1] + from[p + 1] + from[p - nx] + from[p + nx] + from[p - nx * ny] + from[p + nx * ny]) / 6;
    }
    double *other = from;
    from = to, to = other;
  }
}
