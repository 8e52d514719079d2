// A device that has no room, or cannot build a kernel, costs one warning and no data.
// RUN: xmpcc --no-cuda -O2 %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 POCL_MEMORY_LIMIT=1 XMP_REPORT=1 %mpirun 1 %t 2>&1 \
// RUN:   | %diagnostics --check-prefixes=ROOM,CHECK,SOME %s
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 POCL_EXTRA_BUILD_FLAGS=-Dget_global_id=missing XMP_REPORT=1 %mpirun 1 %t 2>&1 \
// RUN:   | FileCheck --check-prefixes=BUILD,CHECK,NONE --implicit-check-not='warning: this loop' %s
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 POCL_MEMORY_LIMIT=1 XMP_FALLBACK=error not %mpirun 1 %t 2>&1 \
// RUN:   | %diagnostics --check-prefix=STRICT %s
#include <stdio.h>
long small[1000], huge[150000000];

int main(void) {
  long sum = 0;
  for (int step = 0; step < 3; step++) {
// BUILD: faults.c:[[@LINE+1]]: warning: this loop runs without a device: its kernel did not build
#pragma xmp device loop
    for (int i = 0; i < 1000; i++) small[i] += i;
// BUILD: faults.c:[[@LINE+3]]: warning: this loop runs without a device: its kernel did not build
// ROOM: faults.c:[[@LINE+2]]: warning: this loop runs without a device: its arrays do not fit
// STRICT: faults.c:[[@LINE+1]]: error: this loop cannot use a device: its arrays do not fit
#pragma xmp device loop reduction(+:sum)
    for (int i = 0; i < 1000; i++) sum += huge[small[i]] + small[i];
  }
  // CHECK: sum 2997000
  fprintf(stderr, "sum %ld\n", sum);
}
// SOME: all 3 {{[0-9.]+}} 0 0 3000
// NONE: all 3 {{[0-9.]+}} 3000 0 0
// CHECK: all 3 {{[0-9.]+}} 3000 0 0
