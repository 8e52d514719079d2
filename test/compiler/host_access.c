// RUN: rm -rf %t && mkdir %t && cd %t && xmpcc -fsyntax-only --tmp %s
// RUN: grep -v '^ *//' host_access.xmp.c | FileCheck %s --implicit-check-not=xmp_rt_host_
#include <stdio.h>
double a[100], b[100];
void elsewhere(void);
static double first(void) { return a[0]; }

static void step(void) {
#pragma xmp device loop
  for (int i = 0; i < 100; i++) a[i] += b[i];
}

void run(double *p) {
  for (int n = 0; n < 9; n++) {
    // CHECK: xmp_rt_expect(XMP_RT_RETURN_NOTHING); step();
    step();
    printf("step %d\n", n);
    // CHECK: xmp_rt_host_object(&a, 800, 0); printf
    printf("%f\n", first());
    // CHECK: xmp_rt_host_object(&b, 800, 1); for (int i
    for (int i = 0; i < 100; i++) b[i] = n;
    // CHECK: xmp_rt_host_pointer((const void *)p, 0), xmp_rt_host_any(0); if (*p
    if (*p > 0) break;
    // CHECK: xmp_rt_host_any(1); elsewhere();
    elsewhere();
  }
}
