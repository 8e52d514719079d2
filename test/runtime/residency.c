// The data directives are hints: with them or without, code that the compiler cannot follow sees the newest values.
// RUN: xmpcc --no-cuda %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %mpirun 1 %t | FileCheck %s
#include <stdio.h>
int a[1000];

static void show(void) { printf("%d %d\n", a[0], a[999]); }
static void set(void) { a[999] = 50; }
void (*hidden_show)(void) = show, (*hidden_set)(void) = set;

static void step(void) {
#pragma xmp device loop
  for (int i = 0; i < 1000; i++) a[i]++;
}

int main(void) {
#pragma xmp device replicate (a)
  {
    step();
    step();
    hidden_show(); // CHECK: 2 2
#pragma xmp device replicate_sync out (a)
    hidden_show(); // CHECK-NEXT: 2 2
    hidden_set();
    step();
#pragma xmp device replicate_sync in (a)
    show(); // CHECK-NEXT: 3 51
    step();
  }
  hidden_show(); // CHECK-NEXT: 4 52
}
