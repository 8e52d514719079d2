#include <stdio.h>

extern int i, j, k;
extern double last, rare, stencil[3];
extern struct Pair { int low; double high; } pair;

void show(void) {
  printf("%d %d %d %.1f %.1f %.1f %.1f %d %.1f\n", i, j, k, last, rare, stencil[0], stencil[2], pair.low, pair.high);
}
