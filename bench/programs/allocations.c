/* Allocates, fills and frees many small blocks, after one device loop. */
#include <stdio.h>
#include <stdlib.h>
#include "stopwatch.h"

enum { LIVE = 4096, TURNS = 10000000 };
static long *blocks[LIVE];
static int lengths[LIVE];

int main(void) {
  unsigned state = 1;
  long sum = 0;
#pragma xmp device loop
  for (int i = 0; i < LIVE; i++) lengths[i] = 1 + i * 7 % 32;
  const double start = stopwatch();
  for (int turn = 0; turn < TURNS; turn++) {
    state = state * 1664525 + 1013904223;
    const int slot = state >> 20, length = lengths[turn % LIVE];
    if (blocks[slot] != NULL) sum += blocks[slot][0];
    free(blocks[slot]);
    blocks[slot] = malloc(length * sizeof(long));
    for (int i = 0; i < length; i++) blocks[slot][i] = turn + i;
  }
  fprintf(stderr, "seconds: %.5f\n", stopwatch() - start);
  printf("%ld\n", sum);
  return 0;
}
