// Loops whose kernels would give another answer run in order.
// RUN: xmpcc -fwrapv --no-cuda %s %S/Inputs/replacement.c -o %t 2>&1 | %diagnostics %s
// RUN: gcc -fwrapv %s %S/Inputs/replacement.c -o %t.serial && %t.serial > %t.expected
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %mpirun 1 %t 2> %t.errors | diff - %t.expected
// RUN: FileCheck --check-prefix=LATE %s < %t.errors
// RUN: XMP_DEVICES=none not %mpirun 1 %t beside section 2>&1 | FileCheck --check-prefix=BESIDE %s
// RUN: XMP_DEVICES=none not %mpirun 1 %t unordered 2>&1 | FileCheck --check-prefix=UNORDERED %s
// RUN: XMP_DEVICES=none XMP_CPU_WORKERS=2 %mpirun 1 %t 2> /dev/null | diff - %t.expected
#include <limits.h>
#include <math.h>
#include <stdio.h>
#define MAX(x, y) ((x) > (y) ? (x) : (y))
static int a[200];
__attribute__((weak)) int source_term(int i) { return 0; }
extern int table[100];
__attribute__((weak)) int probe(void) { return 0; }
static int next(int *state) { return ++*state; }

static long checksum(const int *values) {
  long sum = 0;
  for (int i = 0; i < 4096; i++) sum += (long)values[i] * (i % 13 + 1);
  return sum;
}

static long overlaps(int taps) {
  static int out[4096];
  static double line[100], *rows[2] = {line, line};
#pragma xmp device loop
  for (int i = 0; i < 2000; i++)
    for (int j = 0; j < taps; j++) out[i + j] = out[i + j] * 3 + i % 5 * j;
#pragma xmp device loop
  for (int i = 0; i < 2000; i++)
    for (int j = 0; j < taps; j++) out[i + j] += i % 5 * j;
  // The second choice replaces the NaN that the first has taken.
  double top = 0;
  for (int i = 0; i < 100; i++) line[i] = i == 70 ? NAN : 100 - i;
#pragma xmp device loop reduction(max:top)
  for (int i = 0; i < 100; i++) top = MAX(MAX(top, rows[i % 2][i]), i % 3);
  return checksum(out) + (long)top;
}

static void scatters(void) {
  static int place[4096], out[4096], rows[10];
  for (int i = 0; i < 4096; i++) place[i] = i * 7 % 4096;
  // Distinct places need no fallback, however they are worked out, and nor does one value.
  // LATE-NOT: warning
#pragma xmp device loop
  for (int i = 0; i < 4096; i++) {
    int reversed = 0;
    for (int bit = 1; bit < 4096; bit *= 2) reversed = 2 * reversed + ((i & bit) != 0);
    out[reversed] = 1, out[reversed] = i;
    rows[place[i] % 10] = 3;
  }
  // Nor do updates beside a section.
#pragma xmp device loop reduction(+:rows[2:3])
  for (int i = 0; i < 4096; i++) rows[place[i] % 10] += i;
  printf("%ld %d %d %d\n", checksum(out), rows[0], rows[3], rows[9]);

  // A verdict must not outlast its data.
  for (int round = 0; round < 5; round++) {
    if (round == 3) place[4095] = place[1];
// LATE: in_order.c:[[@LINE+1]]: {{.*}} in order {{.*}} two iterations store to one element of 'out'
#pragma xmp device loop
    for (int i = 0; i < 4096; i++) out[place[i]] = i + round;
    printf("%ld\n", checksum(out));
  }
// LATE: in_order.c:[[@LINE+1]]: {{.*}} in order {{.*}} two iterations store to one element of 'out'
#pragma xmp device loop
  for (int i = 0; i < 4000; i++) out[i + place[i] % 2] = -i;
// LATE: in_order.c:[[@LINE+1]]: {{.*}} in order {{.*}} two iterations may use one element of 'out'
#pragma xmp device loop
  for (int i = 0; i < 2000; i++) place[i] = i / 2, out[place[i]] = i;
  printf("%ld\n", checksum(out));
}

int main(int argc, char **argv) {
  int overflows = 0, code = 0, bits = 0, largest = 1000, level = 5, work[102] = {0}, state[4], *tail = state + argc;
  long total = 1000;
  scatters();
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

  // These overwrite what their updates depend on, so they cannot be made again.
// BESIDE: in_order.c:[[@LINE+1]]: {{.*}} updates 'work' outside the section that it reduces
#pragma xmp device loop reduction(+:work[0:2])
  for (int i = 0; i < 100; i++) work[(a[i] + i) & (argc == 3 ? 3 : 1)]++, a[i] = 0;
  static double terms[100];
  double top = 0;
  terms[50] = argc == 2 ? NAN : 1;
// UNORDERED: in_order.c:[[@LINE+1]]: error: a NaN has reached an update
#pragma xmp device loop reduction(max:top)
  for (int i = 0; i < 100; i++) top = top > terms[i] ? top : terms[i], terms[i] = 0;
  printf("%g %ld\n", top, overlaps(2000 + argc));
  return 0;
}
