#include "material.h"

#include <stdio.h>
#include <stdlib.h>

static double table[16];
static int count;

void load_materials(int seed) {
  for (count = 0; count < 9 + seed; count++) table[count] = (count * 5 + seed) % 11;
}

static void die(const char *why, int cell) {
  fprintf(stderr, "%s: %d\n", why, cell);
  exit(2);
}

double conductivity(int cell) {
  static const double scale[] = {1, 0.5};
  if (cell < 0) die("no such cell", cell);
  return table[cell % count] * scale[cell % 2];
}

static double linear(int x) { return x; }
static double square(int x) { return x * x / 16.0; }
Law law_of(int cell) { return cell % 2 ? linear : square; }
