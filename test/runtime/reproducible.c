// RUN: xmpcc --no-cuda %s -o %t
// RUN: for devices in none opencl; do for run in 1 2 3; do \
// RUN:   XMP_REPRODUCIBLE=1 XMP_DEVICES=$devices XMP_CPU_WORKERS=3 %mpirun 2 %t > %t.$run || exit; \
// RUN: done; FileCheck %s < %t.1 && cmp %t.1 %t.2 && cmp %t.1 %t.3 || exit; done
#include <stdio.h>
#include <stdlib.h>

#define N 40000
static double u[N], bins[7];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align u[i] with t[i]
#pragma xmp shadow u[1]

int main(void) {
  double *loose = calloc(5, sizeof *loose), sum = 0, chunked = 0;
#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++) u[i] = (i % 2 ? 1e6 : -1e6) / (i + 1);
  for (int step = 0; step < 20; step++) {
#pragma xmp reflect (u)
#pragma xmp device loop on t[i] reduction(+:sum)
    for (int i = 1; i < N; i++) sum += u[i - 1] * (step + 0.1);
#pragma xmp device loop on t[i] reduction(+:chunked) schedule(dynamic)
    for (int i = 0; i < N; i++) chunked += u[i] / (step + 3);
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++) {
#pragma xmp device atomic
      bins[abs((int)u[i]) % 7] += u[i];
#pragma xmp device atomic
      loose[abs((int)u[i]) % 5] += u[i];
    }
  }
// CHECK: {{^(-?0x[0-9a-f.]+p[-+][0-9]+ ?){4}$}}
#pragma xmp task on p[0]
  printf("%a %a %a %a\n", sum, chunked, bins[3], loose[2]);
  return 0;
}
