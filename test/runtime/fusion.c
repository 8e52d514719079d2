// Two loops that run in one pass take turns in the trace. Ones that must not, run once each.
// RUN: xmpcc --no-cuda -Rpass=xmp %s -o %t 2>&1 | FileCheck --check-prefix=REMARK --implicit-check-not='one pass' %s
// RUN: XMP_DEVICES=none XMP_CPU_WORKERS=1 XMP_TRACE=%t.near %mpirun 1 %t 1 | FileCheck --check-prefix=NEAR %s
// RUN: XMP_DEVICES=none XMP_CPU_WORKERS=1 XMP_TRACE=%t.far %mpirun 1 %t 500000 | FileCheck --check-prefix=FAR %s
// RUN: test "$(grep -o '"iterations"' %t.near | wc -l)" -gt 100 && test "$(grep -o '"iterations"' %t.far | wc -l)" -eq 3
#include <stdio.h>
#include <stdlib.h>

#define N 1000000
static long a[N], b[N];

int main(int argc, char **argv) {
  const int shift = atoi(argv[argc - 1]);
  long sum = 0;
// REMARK: fusion.c:[[@LINE+1]]:{{[0-9]+}}: remark: on CPU workers, this loop may run in one pass with the next
#pragma xmp device loop
  for (int i = 0; i < N; i++) a[i] = b[i] + 2;
#pragma xmp device loop
  for (int i = 0; i < N - shift; i++) b[i] = a[i + shift];
  b[0] += b[1];
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < N; i++) sum += b[i];
  // NEAR: 2000000
  // FAR: 1000002
  printf("%ld\n", sum);
  return 0;
}
