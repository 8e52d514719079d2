// A pointer whose subscripts depend on data gets its extent from its block, from `replicate`, or from a slice.
// RUN: xmpcc --no-cuda %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 XMP_REPORT=1 %mpirun 1 %t 2>&1 | %diagnostics %s
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 XMP_FALLBACK=error not %mpirun 1 %t 2>&1 | %diagnostics --check-prefix=STRICT %s
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

// CHECK: measured 2297983
// STRICT: measured 2297983
// CHECK: under updates 103061
// STRICT: under updates 103061

// It reads back the subscript that it has stored, so no slice can tell.
static long gather(int n, const int *from, const int *where, int *copies) {
  long sum = 0;
// CHECK: extents.c:[[@LINE+2]]: warning: this loop runs without a device: the extent of 'from' is unknown; enclose the loop in 'device replicate (from[0:n])'
// STRICT: extents.c:[[@LINE+1]]: error: this loop cannot use a device
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < n; i++) {
    copies[i] = where[i];
    sum += from[copies[i]];
  }
  return sum;
}

// The array lies between pages that cannot be touched, and an unsigned subscript would wrap but for the data.
static long measured(void) {
  enum { PAGE = 4096, COUNT = PAGE / sizeof(int) };
  char *pages = mmap(0, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
  int *cells = (int *)(pages + PAGE), *from_one = cells - 1;
  static int where[COUNT];
  long sum = 0;
  for (int round = 0; round < 3; round++) {
    // The same launch reaches further each time.
    for (int i = 0; i < COUNT; i++) cells[i] = i + round, where[i] = 1 + i % (round == 0 ? 8 : COUNT * round / 2);
#pragma xmp device loop reduction(+:sum)
    for (unsigned i = 0; i < COUNT; i++) sum += from_one[where[i]] + (where[i] > 1 ? cells[i - 1] : 0);
  }
  return sum;
}

static int element(const int *from, const int *where, const int *marked, int i) {
  if (!marked[i]) return 500;
  return from[where[i]];
}

// The reductions' own values decide which loads are made, and unmarked subscripts lead nowhere.
static long under_updates(void) {
  int *block = malloc(300 * sizeof *block), *from = block + 100, top = 0, least = 999, any = 0;
  static int where[100], marked[100];
  for (int i = 0; i < 100; i++) from[i] = i + 5, marked[i] = i % 3, where[i] = marked[i] ? i * 7 % 100 : 1 << 30;
#pragma xmp device loop reduction(max:top) reduction(min:least) reduction(||:any)
  for (int i = 0; i < 100; i++) {
    if (marked[i] && from[where[i]] > top) top = from[where[i]];
    least = least < element(from, where, marked, i) ? least : element(from, where, marked, i);
    any = any || element(from, where, marked, i) == 12;
  }
  free(block);
  return top * 1000 + least * 10 + any;
}

int main(void) {
  fprintf(stderr, "measured %ld\n", measured());
  fprintf(stderr, "under updates %ld\n", under_updates());
  static int copies[100];
  int *block = malloc(200 * sizeof *block), *values = block + 100;
  for (int i = 0; i < 100; i++) values[i] = i * 7 % 100;
  long sum = gather(100, values, values, copies) + gather(100, values, values, copies);
#pragma xmp device replicate (values[0:100])
  sum += gather(100, values, values, copies);
  for (int i = 0; i < 100; i++) block[i] = 1;
  sum += gather(100, block, values, copies);
// A pointer whose subscripts count from 7 lies outside what is replicated. The host reads what the device wrote.
  int *from_seven = (int *)malloc(100 * sizeof *values) - 7;
  for (int i = 0; i < 100; i++) values[i] += 7;
#pragma xmp device replicate (from_seven[7:100])
  {
#pragma xmp device loop
    for (int i = 7; i < 107; i++) from_seven[i] = i;
    sum += gather(100, from_seven, values, copies);
    for (int i = 0; i < 100; i++) sum += from_seven[values[i]];
  }
// CHECK: sum 26250
// CHECK: all 5 {{[0-9.]+}} 200 0 300
  fprintf(stderr, "sum %ld\n", sum);
}
