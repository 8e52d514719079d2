// A pointer whose subscripts depend on data needs its extent from `replicate`.
// RUN: xmpcc --no-cuda %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 XMP_REPORT=1 %mpirun 1 %t 2>&1 | %diagnostics %s
// RUN: XMP_DEVICES=opencl XMP_FALLBACK=error not %mpirun 1 %t 2>&1 | %diagnostics --check-prefix=STRICT %s
#include <stdio.h>
#include <stdlib.h>

static long gather(int n, const int *from, const int *where) {
  long sum = 0;
// CHECK: extents.c:[[@LINE+2]]: warning: this loop runs without a device: the extent of 'from' is unknown; enclose the loop in 'device replicate (from[0:n])'
// STRICT: extents.c:[[@LINE+1]]: error: this loop cannot use a device
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < n; i++) sum += from[where[i]];
  return sum;
}

int main(void) {
  int *values = malloc(100 * sizeof *values);
  for (int i = 0; i < 100; i++) values[i] = i * 7 % 100;
  long sum = gather(100, values, values) + gather(100, values, values);
#pragma xmp device replicate (values[0:100])
  sum += gather(100, values, values);
// CHECK: sum 14850
// CHECK: all 3 {{[0-9.]+}} 200 0 100
  fprintf(stderr, "sum %ld\n", sum);
}
