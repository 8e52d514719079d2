/* A Taylor-Green vortex decaying in a periodic box, by the D2Q9 lattice Boltzmann method.
   Usage: lattice_boltzmann [size [steps [vorticity.pgm]]] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "stopwatch.h"

#ifdef _XCALABLEMP
#include <xmp.h>
#define ALLOCATE(array, rows) xmp_malloc(xmp_desc_of(array), rows)
#else
#define ALLOCATE(array, rows) calloc(rows, sizeof *array)
#endif

#define Q 9
static const int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const double weight[Q] = {4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36};
static const double tau = 0.8, amplitude = 0.02;

#pragma xmp nodes p[*]

static double equilibrium(int q, double rho, double ux, double uy) {
  const double along = 3 * (cx[q] * ux + cy[q] * uy);
  return weight[q] * rho * (1 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy));
}

static double momentum(const double f[Q], const int c[Q]) {
  double sum = 0;
  for (int q = 0; q < Q; q++) sum += c[q] * f[q];
  return sum;
}

static int write_image(const char *path, int n, const unsigned char *pixels) {
  FILE *file = fopen(path, "wb");
  if (file == NULL) return 0;
  fprintf(file, "P5 %d %d 255\n", n, n);
  fwrite(pixels, n, n, file);
  return fclose(file) == 0;
}

int main(int argc, char **argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 48, steps = argc > 2 ? atoi(argv[2]) : 60;
  const double k = 2 * M_PI / n;
#pragma xmp template t[n]
#pragma xmp distribute t[block] onto p
  double (*f)[Q][n], (*next)[Q][n], (*velocity)[2][n];
#pragma xmp align [i][*][*] with t[i], shadow [1][0][0] :: f, next, velocity
  unsigned char (*shade)[n];
#pragma xmp align shade[i][*] with t[i]
  f = ALLOCATE(f, n), next = ALLOCATE(next, n), velocity = ALLOCATE(velocity, n), shade = ALLOCATE(shade, n);

#pragma xmp device loop on t[i]
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      const double rho = 1 - 0.75 * amplitude * amplitude * (cos(2 * k * i) + cos(2 * k * j));
      const double ux = -amplitude * cos(k * i) * sin(k * j), uy = amplitude * sin(k * i) * cos(k * j);
      for (int q = 0; q < Q; q++) f[i][q][j] = equilibrium(q, rho, ux, uy);
    }

  const double start = stopwatch();
  for (int step = 0; step < steps; step++) {
#pragma xmp reflect (f) width(/periodic/1, 0, 0)
#pragma xmp device loop (i, j) on t[i]
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        double in[Q], rho = 0;
        for (int q = 0; q < Q; q++) {
          in[q] = f[(i - cx[q] + n) % n][q][(j - cy[q] + n) % n];
          rho += in[q];
        }
        const double ux = momentum(in, cx) / rho, uy = momentum(in, cy) / rho;
        for (int q = 0; q < Q; q++) next[i][q][j] = in[q] + (equilibrium(q, rho, ux, uy) - in[q]) / tau;
      }
    double (*old)[Q][n] = f;
    f = next;
    next = old;
  }

  double energy = 0;
#pragma xmp device loop on t[i] reduction(+:energy)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double here[Q], rho = 0;
      for (int q = 0; q < Q; q++) rho += here[q] = f[i][q][j];
      const double ux = velocity[i][0][j] = momentum(here, cx) / rho, uy = velocity[i][1][j] = momentum(here, cy) / rho;
      energy += ux * ux + uy * uy;
    }
  const double seconds = stopwatch() - start;

#pragma xmp reflect (velocity) width(/periodic/1, 0, 0)
#pragma xmp device loop on t[i]
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      const double vorticity = velocity[(i + 1) % n][1][j] - velocity[(i + n - 1) % n][1][j] -
                               velocity[i][0][(j + 1) % n] + velocity[i][0][(j + n - 1) % n];
      shade[i][j] = (unsigned char)(128.5 + 127 * vorticity / (4.1 * k * amplitude));
    }
  unsigned char (*image)[n] = calloc(n, n);
#ifdef _XCALABLEMP
#pragma xmp gmove
  image[0:n][0:n] = shade[0:n][0:n];
#else
  memcpy(image, shade, (size_t)n * n);
#endif

  /* The speed falls as exp(-2 nu k^2 t). */
  const double rate = -log(energy / (0.5 * n * n * amplitude * amplitude)) / (2 * steps);
  const double analytic = 2 * (tau - 0.5) / 3 * k * k;
  int succeeded = 1;
#pragma xmp task on p[0]
  {
    long contrast = 0;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) contrast += abs(image[i][j] - 128) * (1 + (i + 2 * j) % 5);
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("decay rate %.7e analytic %.7e contrast %ld\n", rate, analytic, contrast);
    /* Starting from equilibrium costs about one step's decay. */
    succeeded = fabs(rate / analytic - 1) < 0.01 + 1.0 / steps;
    if (argc > 3 && !write_image(argv[3], n, image[0])) perror(argv[3]), succeeded = 0;
  }
  free(image), free(shade), free(velocity), free(next), free(f);
  return !succeeded;
}
