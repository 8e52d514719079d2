// A modulus that turns out not to be the extent, or an offset past the shadow, leaves the loop to host code.
// RUN: xmpcc --no-cuda %s -o %t
// RUN: XMP_DEVICES=none %mpirun 1 %t 2>&1 | %diagnostics %s
// RUN: XMP_DEVICES=none not %mpirun 2 %t 2>&1 | FileCheck --check-prefix=APART %s
// A subscript that wraps into a shadow that was never filled stops the run, however it is written.
// RUN: for way in 1 2 3; do XMP_DEVICES=none not %mpirun 2 %t $(seq $way) 2>&1 | FileCheck --check-prefix=EMPTY %s || exit; done
// EMPTY: periods.c:{{[0-9]+}}: error: rank 1 uses {{.*}} of 'u'
#include <stdio.h>

static int u[10];
#pragma xmp nodes p[*]
#pragma xmp template t[10]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i], shadow [1] :: u

static int unfilled(int way) {
  int sum = 0, next[10];
  for (int i = 0; i < 10; i++) next[i] = (i + 1) % 10;
#pragma xmp reflect (u)
  if (way == 1) {
#pragma xmp device loop on t[i] reduction(+:sum)
    for (int i = 0; i < 10; i++) sum += u[i == 9 ? 0 : i + 1];
  } else if (way == 2) {
#pragma xmp device loop on t[i] reduction(+:sum)
    for (int i = 0; i < 10; i++) {
      int j = i + 1;
      if (j >= 10) j -= 10;
      sum += u[j];
    }
  } else {
#pragma xmp device loop on t[i] reduction(+:sum)
    for (int i = 0; i < 10; i++) sum += u[next[i]];
  }
  return sum * 0;
}

int main(int argc, char **argv) {
  const int n = 8 + argc, reach = argc + 1;
  int far = 0, short_ring = 0;
#pragma xmp device loop on t[i]
  for (int i = 0; i < 10; i++) u[i] = i;
  if (argc > 1) return unfilled(argc - 1);
#pragma xmp reflect (u) width(/periodic/1)
// CHECK-DAG: periods.c:[[@LINE+2]]: warning: this loop runs in order {{.*}} a subscript of 'u' may reach further
// APART: periods.c:[[@LINE+2]]: error: rank {{.}} uses index {{6|1}} of dimension 1 of 'u'
#pragma xmp device loop on t[i] reduction(+:far)
  for (int i = 0; i <= n; i++) far += i * u[(i + reach) % (n + 1)];
// CHECK-DAG: periods.c:[[@LINE+1]]: warning: this loop runs in order
#pragma xmp device loop on t[i] reduction(+:short_ring)
  for (int i = 0; i < n; i++) short_ring += i * u[(i + 1) % n];
// CHECK-DAG: 205 168
  printf("%d %d\n", far, short_ring);
  return argv == 0;
}
