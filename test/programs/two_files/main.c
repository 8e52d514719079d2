#include <stdio.h>

#include "field.h"
#include "field.h"

int main(void) {
  double gain = 0; /* Hides the one that slope() reads. */
  fill();
#pragma xmp reflect (field)
#pragma xmp device loop on t[i] reduction(+:gain)
  for (int i = 1; i < N - 1; i++) gain += slope(i) * i;
#pragma xmp task on p[0]
  printf("%.2f\n", gain);
  return 0;
}
