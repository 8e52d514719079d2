// A pointer whose subscripts depend on data needs its extent from `replicate`, unless it starts a block.
// RUN: xmpcc --no-cuda %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 XMP_REPORT=1 %mpirun 1 %t 2>&1 | %diagnostics %s
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 XMP_FALLBACK=error not %mpirun 1 %t 2>&1 | %diagnostics --check-prefix=STRICT %s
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
  int *block = malloc(200 * sizeof *block), *values = block + 100;
  for (int i = 0; i < 100; i++) values[i] = i * 7 % 100;
  long sum = gather(100, values, values) + gather(100, values, values);
#pragma xmp device replicate (values[0:100])
  sum += gather(100, values, values);
  for (int i = 0; i < 100; i++) block[i] = 1;
  sum += gather(100, block, values);
// A pointer whose subscripts count from 7 lies outside what is replicated. The host reads what the device wrote.
  int *from_seven = (int *)malloc(100 * sizeof *values) - 7;
  for (int i = 0; i < 100; i++) values[i] += 7;
#pragma xmp device replicate (from_seven[7:100])
  {
#pragma xmp device loop
    for (int i = 7; i < 107; i++) from_seven[i] = i;
    sum += gather(100, from_seven, values);
    for (int i = 0; i < 100; i++) sum += from_seven[values[i]];
  }
// CHECK: sum 26250
// CHECK: all 5 {{[0-9.]+}} 200 0 300
  fprintf(stderr, "sum %ld\n", sum);
}
