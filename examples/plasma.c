/* A cold plasma oscillating in a periodic tube, by particle-in-cell. Time is in units of the plasma frequency's
   inverse and length in cells. A particle is stored with the cell where it starts, and stays within a cell of it. */
#include <math.h>
#include <stdio.h>
#include "stopwatch.h"

#ifndef N
#define N 64
#endif
#ifndef BITS
#define BITS 6
#endif
#ifndef STEPS
#define STEPS 70
#endif
#define PER_CELL (1 << BITS)

static const double dt = 0.1, displacement = 0.4;
static double x[N][PER_CELL], v[N][PER_CELL], density[N], all_density[N], field[N], offset[PER_CELL];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: x, v
#pragma xmp align [i] with t[i], shadow [1:2] :: density

static int bit_reversed(int number) {
  int reversed = 0;
  for (int bit = 0; bit < BITS; bit++) reversed |= (number >> bit & 1) << (BITS - 1 - bit);
  return reversed;
}

static void deposit(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) density[i] = 0;
#pragma xmp reflect (density) width(/periodic/1:2)
#pragma xmp device loop (i, k) on t[i]
  for (int i = 0; i < N; i++)
    for (int k = 0; k < PER_CELL; k++) {
      const int left = (int)floor(x[i][k]);
      const double beyond = x[i][k] - left;
#pragma xmp device atomic
      density[(left + N) % N] += (1 - beyond) / PER_CELL;
#pragma xmp device atomic
      density[(left + 1 + N) % N] += beyond / PER_CELL;
    }
#pragma xmp reduce_shadow (density) width(/periodic/1:2)
}

/* Gauss's law, against fixed ions of density 1. */
static void solve(void) {
#ifdef _XCALABLEMP
#pragma xmp gmove
  all_density[:] = density[:];
#else
  for (int i = 0; i < N; i++) all_density[i] = density[i];
#endif
  double charge = 0, mean = 0;
  for (int i = 0; i < N; i++) {
    field[i] = charge + 0.5 * (1 - all_density[i]);
    charge += 1 - all_density[i];
    mean += field[i] / N;
  }
  for (int i = 0; i < N; i++) field[i] -= mean;
}

static void push(double kick) {
#pragma xmp device loop (i, k) on t[i]
  for (int i = 0; i < N; i++)
    for (int k = 0; k < PER_CELL; k++) {
      const int left = (int)floor(x[i][k]);
      const double beyond = x[i][k] - left;
      v[i][k] -= kick * ((1 - beyond) * field[(left + N) % N] + beyond * field[(left + 1 + N) % N]);
      x[i][k] += dt * v[i][k];
    }
}

int main(void) {
  /* A quiet start: evenly spaced, in an order that fills the cell evenly too. */
#pragma xmp device loop
  for (int k = 0; k < PER_CELL; k++) offset[bit_reversed(k)] = (k + 0.5) / PER_CELL;
#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++)
    for (int k = 0; k < PER_CELL; k++) x[i][k] = i + offset[k] + displacement * sin(2 * M_PI * (i + offset[k]) / N);

  const double start = stopwatch();
  double before = 0, first = 0, last = 0;
  int crossings = 0;
  for (int step = 0; step < STEPS; step++) {
    deposit();
    solve();
    push(step == 0 ? dt / 2 : dt);
    const double now = field[N / 4];
    if (now * before < 0) {
      last = dt * (step - now / (now - before));
      if (crossings++ == 0) first = last;
    }
    before = now;
  }

  const double frequency = crossings > 1 ? M_PI * (crossings - 1) / (last - first) : 1;
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("crossings %d frequency %.7f field %.7f\n", crossings, frequency, before);
  }
  return fabs(frequency - 1) > 0.01;
}
