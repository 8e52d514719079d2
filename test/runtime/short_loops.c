// A loop that is too short to plan still counts in the report, and notices when its arrays overlap or it grows.
// RUN: gcc -O1 %s -o %t.serial && %t.serial > %t.expected && xmpcc --no-cuda -O1 %s -o %t
// RUN: XMP_DEVICES=none XMP_CPU_WORKERS=3 XMP_REPORT=1 %mpirun 1 %t 2> %t.report | diff - %t.expected
// RUN: FileCheck %s < %t.report
// RUN: XMP_DEVICES=opencl XMP_CPU_WORKERS=1 %mpirun 1 %t | diff - %t.expected
#include <stdio.h>

static unsigned a[64 * 4000], b[64 * 4000];

static unsigned add(unsigned *to, const unsigned *from, int rows, int columns) {
  unsigned sum = 0;
// CHECK: all 3000 {{.*}} 94276 0 0 {{.*}}short_loops.c:[[@LINE+1]]
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < rows; i++)
    for (int j = 1; j < columns; j++) sum += to[i * columns + j] += from[i * columns + j - 1] * 3 + j;
  return sum;
}

int main(void) {
  unsigned hash = 0;
  for (int call = 0; call < 3000; call++)
    hash = hash * 31 + add(a, call % 5 == 4 ? a : b, call % 64, call % 100 == 99 ? 4000 : call % 7 == 0 ? 400 : 20);
  // Threads that share rows compete with one thread alone.
  for (int call = 0; call < 200; call++) {
#pragma xmp device loop
    for (int j = call; j < 400; j++)
      for (int i = 1; i < 300; i++) b[i * 400 + j] += b[(i - 1) * 400 + j] * 3 + call;
    hash = hash * 31 + b[299 * 400 + 2 * call];
  }
  printf("%u\n", hash);
  return 0;
}
