// Tests on the data keep each access within its object, though the subscripts' range is not. No byte beside the
// object may be read or changed, wherever it lies.
// RUN: xmpcc --no-cuda -O1 %s -o %t && gcc -O1 %s -o %t.serial && %t.serial > %t.expected
// DEFINE: %{run} = XMP_DEVICES=opencl XMP_FALLBACK=error XMP_CPU_WORKERS=2
// RUN: %{run} XMP_DEVICE_RATIO=0.6 %t | diff - %t.expected
// RUN: strip %t -o %t.stripped && %{run} XMP_DEVICE_RATIO=1 %t.stripped | diff - %t.expected

// A block whose bounds are known goes to the device once, and nothing beside it does. So does one whose uses are certain.
// RUN: %{run} XMP_DEVICE_RATIO=1 XMP_REPORT=%t.json %t | diff - %t.expected
// RUN: python3 -c "import json, sys; print([each['bytes']['to_devices'] for each in json.load(sys.stdin)['arrays'] if each['name'] in ('grid', 'mapped')])" < %t.json | FileCheck %s
// CHECK: [5242{{88|96}}, 524288]
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { kFew = 512, kMany = 1 << 16, kSide = 256 };
static char flagged[kMany];
static double before[kFew], fixed[kFew], after[kFew];

static void stamp(double *x, int shift) {
#pragma xmp device loop
  for (int i = 0; i < kMany; i++)
    if (flagged[i]) x[i - shift] += i;
}

/* The blocks that are allocated meanwhile lie beside `x`, as may the allocator's own records. */
static void check(const char *kind, double *x, int bias) {
  for (int i = 0; i < kFew; i++) x[i] = 1;
  long *others[100], sum = 0;
  for (int round = 0; round < 2; round++) {
    stamp(x - bias, kMany / 2 - bias);
    for (int k = 0; k < 100; k++) *(others[k] = malloc(1000)) = k;
    before[kFew - 1] += 1, after[0] += 1;
    for (int k = 0; k < 100; k++) sum += *others[k], free(others[k]);
  }
  printf("%s %g %g %ld %g %g\n", kind, x[0], x[kFew - 1], sum, before[kFew - 1], after[0]);
}

/* Subscripts count from `first`, so the pointer may lie in a neighbour, which the skipped `x[i - 2]` would touch. */
static void count_from(double *array, int first) {
  double *x = array - first, sum = 0;
  for (int i = 0; i < kFew; i++) array[i] = i;
#pragma xmp device loop reduction(+:sum)
  for (int i = first; i < first + kFew; i++)
    if (flagged[kMany / 2 + i - first] == 0 && i * i != (first + 1) * (first + 1)) sum += x[i - 2] * x[i];
  printf("from %d %g\n", first, sum);
}

/* The pointer is the start of one array, and the subscripts that are used lead to another, among many that are not. */
static void bias_onto_another(void) {
  double *arrays[] = {before, fixed, after}, *lowest = before, *highest = before;
  for (int k = 0; k < 3; k++) {
    if ((size_t)arrays[k] < (size_t)lowest) lowest = arrays[k];
    if ((size_t)arrays[k] > (size_t)highest) highest = arrays[k];
  }
  const int distance = ((size_t)highest - (size_t)lowest) / sizeof(double);
  static char is_used[2 * kMany];
  for (int k = 0; k < kFew; k++) highest[k] = k, is_used[distance + k] = 1;
  double *volatile biased = highest - distance, *x = biased;
  for (int beyond = 0; beyond <= 2 * kFew; beyond += 2 * kFew) {
#pragma xmp device loop
    for (int i = 0; i < distance + kFew + beyond; i++)
      if (is_used[i]) x[i] += 1;
    printf("biased %g %g\n", highest[0], highest[kFew - 1]);
  }
}

static void sweep(void) {
  double *grid = malloc(kMany * sizeof *grid), *next = calloc(kMany, sizeof *next), sum = 0;
  for (int k = 0; k < kMany; k++) grid[k] = k % 7;
  double *mapped = mmap(NULL, kMany * sizeof *mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int k = 0; k < kMany; k++) mapped[k] = k % 5;
  for (int step = 0; step < 3; step++) {
#pragma xmp device loop
    for (int k = kMany - 2; k > 0; k--) next[k] += mapped[k - 1] - 2 * mapped[k + 1];
#pragma xmp device loop
    for (int k = 0; k < kMany; k++) {
      const int row = k / kSide, column = k % kSide;
      if (row > 0 && row < kSide - 1 && column > 0) next[k] += grid[k - kSide] + grid[k + kSide] + grid[k - 1];
    }
  }
  for (int k = 0; k < kMany; k++) sum += next[k];
  printf("%.0f\n", sum);
  free(grid), free(next);
}

int main(void) {
  for (int i = 0; i < kFew; i += 511) flagged[kMany / 2 + i] = 1;
  sweep();
  check("malloc", malloc(kFew * sizeof(double)), 0);
  check("realloc", realloc(malloc(8), kFew * sizeof(double)), 0);
  check("aligned", aligned_alloc(256, kFew * sizeof(double)), 0);
  check("from one", malloc(kFew * sizeof(double)), 1);
  check("static", fixed, 0);
  count_from(before, 1), count_from(fixed, 1), count_from(after, 1), count_from(fixed, kFew);
  bias_onto_another();
  double local[kFew];
  check("local", local, 0);
  char *pages = mmap(NULL, 3 * sizeof local, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + sizeof local, sizeof local, PROT_READ | PROT_WRITE);
  check("between guard pages", (double *)(pages + sizeof local), 0);
  pages = aligned_alloc(sizeof local, 2 * sizeof local);
  mprotect(pages + sizeof local, sizeof local, PROT_NONE);
  check("before its block's guard page", (double *)pages, 0);
  static double pool[2 * kFew] __attribute__((aligned(sizeof local)));
  mprotect(pool + kFew, sizeof local, PROT_NONE);
  check("before its pool's guard page", pool, 0);
}
