/* Four fields lie one after another in each array, so a seam between two shares has a row of each. */
#include <stdio.h>
#include <stdlib.h>
#define AT(f, r, c) ((f) * (rows + 2) * (columns + 2) + ((r) + 1) * (columns + 2) + (c) + 1)

int main(int argc, char **argv) {
  int rows = 60, columns = 30, steps = argc > 1 ? atoi(argv[1]) : 1;
  double *state = calloc(AT(4, 0, 0), sizeof *state), *flux = calloc(AT(4, 0, 0), sizeof *flux);
  for (int step = 0; step < steps; step++) {
#pragma xmp device loop (r, c)
    for (int r = 0; r < rows; r++)
      for (int c = 0; c < columns; c++)
        for (int f = 0; f < 4; f++)
          flux[AT(f, r, c)] = state[AT(f, r - 1, c)] - state[AT(f, r + 1, c)] + state[AT(0, r, c)] + r;
#pragma xmp device loop (f, r, c)
    for (int f = 0; f < 4; f++)
      for (int r = 0; r < rows; r++)
        for (int c = 0; c < columns; c++) state[AT(f, r, c)] += flux[AT(f, r, c)] / 8;
  }
  printf("%.3f\n", state[AT(3, 30, 5)]);
  return 0;
}
