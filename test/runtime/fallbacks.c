// What a kernel cannot hold still gives the serial answer, after a warning that says why.
// RUN: xmpcc --no-cuda %s -o %t 2>&1 | %diagnostics %s
// RUN: gcc %s -o %t.serial && %t.serial > %t.expected
// RUN: XMP_DEVICES=opencl XMP_REPORT=1 %mpirun 3 %t 2> %t.errors | diff - %t.expected
// RUN: FileCheck --check-prefix=REPORT %s < %t.errors
// REPORT-COUNT-2: {{all +3 +[0-9.]+ +100 +0 +0}}
// RUN: XMP_DEVICES=opencl XMP_FALLBACK=error not %t 2>&1 | FileCheck --check-prefix=STRICT %s
// STRICT: fallbacks.c:{{[0-9]+}}: error: this loop cannot use a device: it runs in order
#include <stdio.h>
#include <stdlib.h>
#pragma xmp nodes p[*]
#pragma xmp template t[100]
#pragma xmp distribute t[block] onto p
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(void) {
  int sum = 0, counts[7] = {0}, *rows[1] = {counts};
  long double precise = 0;
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: the device loop runs in order on one thread of each node: it calls 'fflush'
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < 100; i++) sum += fibonacci(i % 9) + fflush(stderr);
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: this loop runs on CPU workers only: devices lack 'atoi'
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < 100; i++) sum += atoi("7") * i;
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < 100; i++) sum += rows[0][i % 7] + 1;
#pragma xmp device loop on t[i]
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: 'counts' is not aligned
  for (int i = 0; i < 100; i++) counts[i * i % 7]++;
#pragma xmp reduction (+:counts)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: this loop runs on CPU workers only: devices have no 'long double'
#pragma xmp device loop on t[i] reduction(+:precise)
  for (int i = 0; i < 100; i++) precise += i / 4.0L;
static int huge[1 << 22];
#pragma xmp device loop on t[i] private(huge) reduction(+:sum)
  for (int i = 0; i < 100; i++) {
    for (int k = 0; k <= i; k++) huge[k << 15] = k;
    sum += huge[i * i % (i + 1) << 15];
  }
#pragma xmp task on p[0]
  printf("%d %d %.2Lf\n", sum, counts[2], precise);
}
