// RUN: rm -rf %t && mkdir %t && cd %t && xmpcc -fsyntax-only --tmp %s
// RUN: grep -v '^ *//' host_access.xmp.c | FileCheck %s --implicit-check-not=XMP_RT_HOST
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
double a[100], b[100];
static double own[100];
void elsewhere(void);
static double first(void) { return a[0]; }

static void step(void) {
#pragma xmp device loop
  for (int i = 0; i < 100; i++) a[i] += b[i];
}

void run(double *p, int count, const int *where) {
  for (int n = 0; n < 9; n++) {
    // CHECK: xmp_rt_expect(1); step();
    step();
    printf("step %d %f\n", n, own[n]++);
    // CHECK: XMP_RT_HOST(xmp_rt_host_object((long)(&a), 800, xmp_rt_between(0, 7), XMP_RT_READ)); printf
    printf("%f\n", first());
    // CHECK: XMP_RT_HOST(xmp_rt_host_object((long)(&b), 800, xmp_rt_between(80, 399), XMP_RT_OVERWRITE)); for (int i
    for (int i = 10; i < 50; i++) b[i] = n;
    // CHECK: if (n == 5) { XMP_RT_HOST(xmp_rt_host_pointer((long)p, {{.*}}XMP_RT_JUST(count){{.*}}, XMP_RT_WRITE)); for (int i
    if (n == 5) for (int i = 0; i < count; i++) p[i] += 1;
    // CHECK: XMP_RT_HOST(xmp_rt_host_pointer((long)where, {{.*}}, XMP_RT_READ), xmp_rt_host_pointer((long)p, XMP_RT_ANY, XMP_RT_READ)); if (p[*where]
    if (p[*where] > 0) break;
    // CHECK: XMP_RT_HOST(xmp_rt_wait()); clock();
    clock();
    // CHECK: XMP_RT_HOST(xmp_rt_host_any(1)), xmp_rt_expect(0); elsewhere();
    elsewhere();
  }
  // CHECK: xmp_rt_free(p);
  free(p);
}
