#include "field.h"

double field[N];
double gain = 0.5;

void fill(void) {
#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++) field[i] = i * i % 31;
}
