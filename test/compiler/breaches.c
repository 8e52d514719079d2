// Mistakes that would otherwise give each node a different answer.
// RUN: not xmpcc -fsyntax-only %s 2>&1 | FileCheck %s
#include <stdio.h>
double a[100], whole[100];
#pragma xmp nodes p[*]
#pragma xmp template t[100]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: a, whole
#pragma xmp shadow a[1]
#pragma xmp shadow whole[*]
double f(void) {
  double plain = 0, printed = 0, lowest = 0, fine = 0;
  int flag = 0;
#pragma xmp loop on t[i]
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: each node's 'plain' will hold only its own iterations' part
  for (int i = 0; i < 100; i++) plain += a[i];
#pragma xmp device loop on t[i]
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: each node's 'printed' will hold only
  for (int i = 0; i < 100; i++) printed += printf("%f", a[i]);
  double *best = 0, *scratch = &fine;
#pragma xmp device loop on t[i]
  for (int i = 0; i < 100; i++) {
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: each node's 'best' will hold only what its own iterations left
    if (printf("%d", i) > 1) best = &lowest;
  }
#pragma xmp device loop on t[i]
  for (int i = 0; i < 100; i++) {
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: 'scratch' is not aligned, so each node writes only
    scratch[i] += printf("%d", i);
  }
  struct { int count; unsigned low : 4, high : 4; } tally = {0};
#pragma xmp device loop on t[i]
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: each node's copy of this will hold only its own iterations' part
  for (int i = 0; i < 100; i++) tally.count += printf("%d", i);
#pragma xmp device loop on t[i]
  for (int i = 0; i < 100; i++) {
    if (printf("%d", i) > 1) tally.low = 1;
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: the nodes cannot merge bit-fields
    if (i == 3) tally.high = 2;
  }
  int latest = 0;
#pragma xmp device loop on t[i] if(latest == 0)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: each node's 'latest' will hold only
  for (int i = 0; i < 100; i++) latest = printf("%d", i);
  fine += tally.count + tally.low + latest;
  flag = best != 0;
#pragma xmp device loop on t[i] reduction(max:lowest)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: this does not update 'lowest' by its reduction's operator, 'max'
  for (int i = 0; i < 100; i++) if (a[i] < lowest) lowest = a[i];
#pragma xmp device loop on t[i] reduction(min:lowest)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: this does not update 'lowest' by its reduction's operator, 'min'
  for (int i = 0; i < 100; i++) lowest = lowest > a[i] ? lowest : a[i];
#pragma xmp device loop on t[i] reduction(max:lowest)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'lowest' is reduced by 'max', but this tests it in another way
  for (int i = 0; i < 100; i++) if (a[i] * a[i] > lowest) lowest = a[i];
#pragma xmp device loop on t[i] reduction(max:lowest)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'lowest' is reduced by 'max', but this assigns to it whatever it holds
  for (int i = 0; i < 100; i++) lowest = a[i] > 0 ? a[i] : lowest;
#pragma xmp device loop on t[i] reduction(||:flag)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: this does not update 'flag' by its reduction's operator, '||'
  for (int i = 0; i < 100; i++) flag = flag && a[i] > 0;
#pragma xmp device loop on t[i] reduction(+:flag)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'flag' is reduced by '+', but this rounds its total after each term
  for (int i = 0; i < 100; i++) flag += a[i];
#pragma xmp device loop on t[i] reduction(+:fine)
  for (int i = 1; i < 100; i++) {
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: this reads a shadow of 'a', which no 'reflect' fills
    fine += a[i - 1];
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: this reads a shadow of 'whole'
    for (int j = 0; j < 100; j++) fine += whole[j];
  }
  return plain + printed + lowest + fine;
}
