// Loops that are held back give the serial answer, whatever the host does between them. The trace shows their tiles.
// RUN: gcc -O1 -ffp-contract=off -frounding-math %s -o %t.serial -lm && %t.serial > %t.expected
// RUN: xmpcc --no-cuda -O1 -ffp-contract=off -frounding-math %s -o %t
// RUN: for size in 0 2 16; do for workers in 1 3; do \
// RUN:   XMP_DEVICES=none XMP_CACHE_SIZE=$size XMP_CPU_WORKERS=$workers XMP_TRACE=%t.$size %mpirun 1 %t | diff - %t.expected || exit 1; \
// RUN: done; done
// RUN: test "$(grep -o '"iterations"' %t.0 | wc -l)" -lt 200 && test "$(grep -o '"iterations"' %t.2 | wc -l)" -gt 600
// RUN: XMP_DEVICES=none XMP_CACHE_SIZE=2 XMP_REPORT=1 %mpirun 1 %t 2>&1 | FileCheck %s
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { ROWS = 120, COLUMNS = 40, CELLS = ROWS * COLUMNS };
static double weight = 0.2;

// CHECK: all 38 {{.*}} 4484 0 0 {{.*}}chains.c:[[@LINE+2]]
static void relax(const double *from, double *to, const double *by) {
#pragma xmp device loop
  for (int i = 1; i < ROWS - 1; i++)
    for (int j = 0; j < COLUMNS; j++)
      to[i * COLUMNS + j] += *by * (from[(i - 1) * COLUMNS + j] - from[(i + 1) * COLUMNS + j]);
}

static void show(const char *title, const double *grid) {
  double sum = 0;
  for (int i = 0; i < CELLS; i++) sum += grid[i] * (i % 7);
  printf("%s %a\n", title, sum);
}

static double *filled(void) {
  double *grid = malloc(CELLS * sizeof *grid);
#pragma xmp device loop
  for (int i = 0; i < CELLS; i++) grid[i] = i % 13 / 3.0;
  return grid;
}

static void on_the_stack(double *grid) {
  double copy[CELLS];
#pragma xmp device loop
  for (int i = 0; i < CELLS; i++) copy[i] = grid[i] / 3;
  relax(copy, grid, &weight);
}

int main(void) {
  double *now = filled(), *next = filled(), local = 0.1;
  for (int step = 0; step < 20; step++) {
#pragma xmp device loop
    for (int j = 0; j < COLUMNS; j++) now[j] = step;
    relax(now, next, step % 2 ? &weight : &local);
    double *old = now;
    now = next;
    next = old;
    weight += 0.01;
    local -= 0.01;
    if (step == 7) printf("one element %a\n", now[CELLS / 2]);
    if (step == 11) next[CELLS / 3] = 5;
    if (step == 15) memset(now + 3 * COLUMNS, 0, COLUMNS * sizeof *now);
  }
  show("swapped", now);

  for (int step = 0; step < 4; step++) {
    double *temporary = filled();
    relax(temporary, now, &weight);
    free(temporary);
    on_the_stack(next);
    relax(now, next, &now[step * 1000 + 50]);
  }
  show("short lives", next);

  for (int step = 0; step < 6; step++) {
    fesetround(step / 2 == 1 ? FE_UPWARD : FE_TONEAREST);
    relax(step % 2 ? now : next, step % 2 ? next : now, &weight);
  }
  long positive = 0;
#pragma xmp device loop reduction(+:positive)
  for (int i = 0; i < CELLS; i++) positive += next[i] > 0;
  printf("%ld\n", positive);
  show("rounded", now);
#ifdef __x86_64__
  const unsigned usual = _mm_getcsr(), flushing = 0x8000;
  _mm_setcsr(usual | flushing);
#pragma xmp device loop
  for (int i = 0; i < CELLS; i++) now[i] = (i + 1) * 1e-300 * 1e-15;
  _mm_setcsr(usual);
  show("flushed to zero", now);
#endif
  return 0;
}
