// Where nodes share a loop as host code, scratch behind a pointer and pointers themselves get the serial values.
// RUN: xmpcc -Wno-xmp-serial-loop -Werror -O1 --no-cuda %s -o %t
// RUN: gcc %s -o %t.serial && %t.serial > %t.expected
// RUN: XMP_DEVICES=none %mpirun 3 %t | diff - %t.expected
// Node 4 has no iterations.
// RUN: XMP_DEVICES=none %mpirun 5 %t | diff - %t.expected
// RUN: XMP_DEVICES=none not %mpirun 2 %t foreign 2>&1 | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 12
#define CELL(row, column) flat[(row) * width + (column)]
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

struct solver {
  int steps;
  double *work;
};
static int table[N], *cursor, **const seen = &cursor;

static int unseen(int k) { return k + atoi("0"); }
static int *entry(int *all, int k) { return all + unseen(k); }
static void fill(double *to, int k) {
  for (int m = 0; m < 3; m++) to[m] = unseen(k) * (m + 1);
}

static void show(const char *what, double x, double y, double z) {
#pragma xmp task on p[0]
  printf("%s: %g %g %g\n", what, x, y, z);
}

static void through_parameters(struct solver *solver, double *outer, int *last) {
#pragma xmp device loop on t[k]
  for (int k = 0; k < N; k++) {
    fill(solver->work, k);
    double *own = outer;
    own[-1] = solver->work[2] + 1;
    *last = k;
  }
}

int main(int argc, char **argv) {
  const int width = argc + 2;
  double *flat = calloc(2 * width, sizeof *flat), *cleared = calloc(3, sizeof *cleared), sum = 0;
#pragma xmp device loop on t[k] reduction(+:sum)
  for (int k = 0; k < N; k++) {
    for (int row = 0; row < 2; row++)
      for (int column = 0; column < width; column++) CELL(row, column) = unseen(k) + row * column;
    CELL(1, 1) *= 2;
    memset(cleared, 0, 3 * sizeof *cleared);
    if (k < 5) cleared[1] = k;
    sum += CELL(1, 2) + cleared[1];
  }
  show("heap", CELL(1, 1), cleared[1], sum);

  struct solver solver = {0, malloc(3 * sizeof(double))};
  double local[2] = {0};
  int last = 0;
  through_parameters(&solver, local + 1, &last);
  show("parameters", solver.work[1], local[0], last);

#pragma xmp device loop on t[k] margin(1)
  for (int k = 0; k < N; k++) cleared[2] = unseen(0);
  show("margin", cleared[2], 0, 0);

  int *found = 0, *heap = calloc(N, sizeof *heap);
  struct {
    const char *name;
    int number;
  } best;
  FILE *log = 0;
#pragma xmp device loop on t[k]
  for (int k = 0; k < N; k++) {
    cursor = table + unseen(k);
    if (k == 7) found = entry(table, k), log = tmpfile();
    best.name = k % 2 ? "odd" : "even";
    best.number = k;
  }
  if (log) fclose(log);
  show(best.name, *seen - table, found - table, best.number);

// CHECK: shared_scratch.c:[[@LINE+1]]: error: rank 0 uses the pointer that this loop left in 'found', but that leads into another node's memory
#pragma xmp device loop on t[k]
  for (int k = 0; k < N; k++) found = entry(heap, k);
  show("foreign", found != 0, argc == 2 ? *found : 0, 0);
  return argv == 0;
}
