/* A cube of N^3 atoms vibrating under Lennard-Jones forces. Each atom lists the neighbours that start within a skin of
   the cut-off; the run is too short for the lists to need renewing. */
#include <stdio.h>
#include "stopwatch.h"
#include "uniform.h"

#ifndef N
#define N 9
#endif
#ifndef STEPS
#define STEPS 5
#endif
#define ATOMS (N * N * N)
#define MAX_NEIGHBOURS 96
#define SPACING 1.1
#define CUTOFF 2.5
#define SKIN 0.3
#define DT 0.001

struct vector { double x, y, z; };

struct vector position[ATOMS], velocity[ATOMS];
int neighbour[ATOMS][MAX_NEIGHBOURS], neighbours[ATOMS];

#pragma xmp nodes p[*]
#pragma xmp template t[ATOMS]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: position, velocity, neighbours
#pragma xmp align neighbour[i][*] with t[i]
#pragma xmp shadow position[*]

static int is_inside(int cell) { return cell >= 0 && cell < N; }

static void list_neighbours(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < ATOMS; i++) {
    int count = 0;
    for (int a = i / (N * N) - 2; a <= i / (N * N) + 2; a++)
      for (int b = i / N % N - 2; b <= i / N % N + 2; b++)
        for (int c = i % N - 2; c <= i % N + 2; c++) {
          int j = (a * N + b) * N + c;
          if (!is_inside(a) || !is_inside(b) || !is_inside(c) || j == i) continue;
          double dx = position[i].x - position[j].x;
          double dy = position[i].y - position[j].y;
          double dz = position[i].z - position[j].z;
          if (dx * dx + dy * dy + dz * dz < (CUTOFF + SKIN) * (CUTOFF + SKIN)) neighbour[i][count++] = j;
        }
    neighbours[i] = count;
  }
}

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < ATOMS; i++) {
    position[i].x = SPACING * (i / (N * N)) + 0.15 * uniform(3L * i);
    position[i].y = SPACING * (i / N % N) + 0.15 * uniform(3L * i + 1);
    position[i].z = SPACING * (i % N) + 0.15 * uniform(3L * i + 2);
    velocity[i].x = velocity[i].y = velocity[i].z = 0.0;
  }
#pragma xmp reflect (position)
  list_neighbours();

  double start = stopwatch(), potential = 0.0;
  for (int step = 0; step < STEPS; step++) {
    potential = 0.0;
#pragma xmp device loop on t[i] reduction(+:potential)
    for (int i = 0; i < ATOMS; i++) {
      double fx = 0.0, fy = 0.0, fz = 0.0;
      for (int n = 0; n < neighbours[i]; n++) {
        int j = neighbour[i][n];
        double dx = position[i].x - position[j].x;
        double dy = position[i].y - position[j].y;
        double dz = position[i].z - position[j].z;
        double r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < CUTOFF * CUTOFF) {
          double inverse2 = 1.0 / r2, inverse6 = inverse2 * inverse2 * inverse2;
          double push = 48.0 * inverse6 * (inverse6 - 0.5) * inverse2;
          fx += push * dx;
          fy += push * dy;
          fz += push * dz;
          potential += 2.0 * inverse6 * (inverse6 - 1.0);
        }
      }
      velocity[i].x += DT * fx;
      velocity[i].y += DT * fy;
      velocity[i].z += DT * fz;
    }
#pragma xmp device loop on t[i]
    for (int i = 0; i < ATOMS; i++) {
      position[i].x += DT * velocity[i].x;
      position[i].y += DT * velocity[i].y;
      position[i].z += DT * velocity[i].z;
    }
#pragma xmp reflect (position)
  }
  double seconds = stopwatch() - start;

  double kinetic = 0.0;
  long pairs = 0;
#pragma xmp loop on t[i] reduction(+:kinetic, pairs)
  for (int i = 0; i < ATOMS; i++) {
    kinetic += 0.5 * (velocity[i].x * velocity[i].x + velocity[i].y * velocity[i].y + velocity[i].z * velocity[i].z);
    pairs += neighbours[i];
  }
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("pairs %ld potential %.9e kinetic %.9e\n", pairs, potential, kinetic);
  }
  return 0;
}
