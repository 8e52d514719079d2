// Loops whose kernels would give another answer run in order.
// RUN: xmpcc -fwrapv --no-cuda %s %S/Inputs/replacement.c -o %t 2>&1 | %diagnostics %s
// RUN: gcc -fwrapv %s %S/Inputs/replacement.c -o %t.serial && %t.serial > %t.expected
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %mpirun 1 %t 2> %t.errors | diff - %t.expected
// RUN: FileCheck --check-prefix=LATE %s < %t.errors
// RUN: XMP_DEVICES=none not %mpirun 1 %t beside section 2>&1 | FileCheck --check-prefix=BESIDE %s
#include <limits.h>
#include <stdio.h>
static int a[200];
__attribute__((weak)) int source_term(int i) { return 0; }
extern int table[100];
__attribute__((weak)) int probe(void) { return 0; }
static int next(int *state) { return ++*state; }

int main(int argc, char **argv) {
  int overflows = 0, code = 0, bits = 0, largest = 1000, level = 5, work[102] = {0}, state[4], *tail = state + argc;
  long total = 1000;
// The link tells which definition counts.
#pragma xmp device loop
  for (int i = 0; i < 100; i++) a[i] = source_term(i);

  // Host code cannot go by a weak function's body either.
#pragma xmp device loop
  for (int i = 0; i < 100; i++) table[i] = 3 * i;
  total += probe();

  // Under -fwrapv, this one needs no fallback.
#pragma xmp device loop reduction(+:overflows)
  for (int i = 0; i < 100; i++) {
    const int near = INT_MAX - a[i];
    overflows += (near + 10 < near) + (near * 2 / 2 != near);
    if (i * 123456789 < 0) a[100 + i] = i;
  }

// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} 'code' is reduced by '||', but this assigns another constant
#pragma xmp device loop reduction(||:code)
  for (int i = 0; i < 100; i++) if (a[i] == 3) code = 42;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} 'bits' is reduced by '||', but this may set other bits
#pragma xmp device loop reduction(||:bits)
  for (int i = 0; i < 100; i++) bits |= a[i] & 6;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} 'total' is reduced by '+', but this rounds its total
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 100; i++) total += a[i] % 2 ? -0.5 : 1.5;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} 'largest' is reduced by 'max', but this tests it in another way
#pragma xmp device loop reduction(max:largest)
  for (int i = 0; i < 100; i++) if (i == 0 || a[i] > largest) largest = a[i];
#pragma xmp device loop reduction(+:work[0:2])
for (int i = 0; i < 100; i++) work[i % 2] += i, work[2 + i] += 5;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} changes 'seed' in one operand and reads it in another
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 100; i++) {
    int seed = i;

    total += seed - next(&seed);
  }

// LATE: in_order.c:[[@LINE+1]]: {{.*}} in order {{.*}} it assigns a constant to 'level'
#pragma xmp device loop reduction(max:level)
  for (int i = 0; i < 100; i++) if (a[i] == 7) level = 2;
// LATE: in_order.c:[[@LINE+1]]: {{.*}} in order {{.*}} two that are 8 apart use one element of 'a'
#pragma xmp device loop
  for (int i = 0; i < 90 + argc; i++) a[i + 8] += a[i];
// LATE: in_order.c:[[@LINE+1]]: {{.*}} in order {{.*}} its own 'state', but 'tail' leads to the shared one
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 100; i++) {
    for (int k = 0; k < 4; k++) state[k] = a[i] + k;
    total += state[0] * *tail;
  }
  printf("%d %d %d %d %d %d %d %d %ld\n", overflows, a[130], code, bits, largest, level, work[1], work[101], total);

// BESIDE: in_order.c:[[@LINE+1]]: {{.*}} updates 'work' outside the section that it reduces
#pragma xmp device loop reduction(+:work[0:2])
  for (int i = 0; i < 100; i++) work[i % (argc + 1)]++;
  return 0;
}
