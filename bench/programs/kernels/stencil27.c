/* Diffusion in a cube by the 27-point stencil, with one weight each for the centre, faces, edges and corners. */
#include <stdio.h>
#include "stopwatch.h"

#ifndef N
#define N 27
#endif
#ifndef STEPS
#define STEPS 4
#endif
#define CENTRE 0.36
#define FACE 0.07
#define EDGE 0.015
#define CORNER 0.005

double u[N][N][N], v[N][N][N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*][*] with t[i] :: u, v
#pragma xmp shadow [1][0][0] :: u, v

static void diffuse(double to[N][N][N], double f[N][N][N]) {
#pragma xmp align [i][*][*] with t[i], shadow [1][0][0] :: to, f
#pragma xmp reflect (f)
#pragma xmp device loop on t[i]
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
      for (int k = 1; k < N - 1; k++) {
        double faces = f[i - 1][j][k] + f[i + 1][j][k] + f[i][j - 1][k] + f[i][j + 1][k]
                     + f[i][j][k - 1] + f[i][j][k + 1];
        double edges = f[i - 1][j - 1][k] + f[i - 1][j + 1][k] + f[i + 1][j - 1][k] + f[i + 1][j + 1][k]
                     + f[i - 1][j][k - 1] + f[i - 1][j][k + 1] + f[i + 1][j][k - 1] + f[i + 1][j][k + 1]
                     + f[i][j - 1][k - 1] + f[i][j - 1][k + 1] + f[i][j + 1][k - 1] + f[i][j + 1][k + 1];
        double corners = f[i - 1][j - 1][k - 1] + f[i - 1][j - 1][k + 1] + f[i - 1][j + 1][k - 1]
                       + f[i - 1][j + 1][k + 1] + f[i + 1][j - 1][k - 1] + f[i + 1][j - 1][k + 1]
                       + f[i + 1][j + 1][k - 1] + f[i + 1][j + 1][k + 1];
        to[i][j][k] = CENTRE * f[i][j][k] + FACE * faces + EDGE * edges + CORNER * corners;
      }
}

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        u[i][j][k] = v[i][j][k] = 1.0 + (i * 5 + j * 3 + k) % 17;

  double start = stopwatch();
  for (int step = 0; step < STEPS; step += 2) {
    diffuse(v, u);
    diffuse(u, v);
  }
  double seconds = stopwatch() - start;

  double checksum = 0.0;
#pragma xmp loop on t[i] reduction(+:checksum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        checksum += u[i][j][k] * u[i][j][k] * (1 + (i + 2 * j + 3 * k) % 9);
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("checksum %.9e\n", checksum);
  }
  return 0;
}
