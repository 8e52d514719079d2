// An OpenCL device that lacks what one kernel needs still runs the file's others.
// RUN: rm -rf %t && mkdir %t && cd %t && xmpcc --no-cuda --tmp %s -o program
// PoCL has `double`, so this takes it away from the source that the program holds.
// RUN: sed -i 's/#pragma OPENCL EXTENSION cl_khr_fp64 : enable/#define double a_type_which_this_device_lacks/' program
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 XMP_REPORT=1 %mpirun 1 ./program 2>&1 | FileCheck %s
// CHECK-DAG: 49.5 2 1024
#include <stdio.h>
static float single[100];
static double sums[2];
static long leaves;

static void grow(int height) {
  if (height == 0) leaves++;
  for (int child = 0; height > 0 && child < 2; child++) {
#pragma xmp device spawn
    grow(height - 1);
  }
}

int main(void) {
// CHECK-DAG: {{ 0 +0 +100 .*}}opencl_features.c:[[@LINE+1]]
#pragma xmp device loop
  for (int i = 0; i < 100; i++) single[i] = 0.5f * i;
// CHECK-DAG: opencl_features.c:[[@LINE+1]]: warning: this loop runs without a device: its kernel did not build
#pragma xmp device loop
  for (int i = 0; i < 4; i++) {
#pragma xmp device atomic
    sums[i % 2] += i;
  }
// CHECK-DAG: {{ 0 +0 +1 .*}}opencl_features.c:[[@LINE+1]]
#pragma xmp device loop reduction(+:leaves)
  for (int i = 0; i < 1; i++) grow(10);
  printf("%g %g %ld\n", single[99], sums[0], leaves);
}

// On a GPU, stealing's fences reach the whole device, or its kernel does not build.
// DEFINE: %{gpu} = %clang -x cl -w -target spir64 -S -emit-llvm -o - opencl_features.xmp.cl
// RUN: %{gpu} -D__OPENCL_VERSION__=200 -cl-std=CL2.0 | FileCheck --check-prefix=SCOPED --implicit-check-not=mem_fence %s
// SCOPED: atomic_work_item_fence{{.*}}(i32 noundef 2, i32 noundef 5, i32 noundef 2)
// RUN: %{gpu} -D__OPENCL_VERSION__=120 -cl-std=CL1.2 -D__NV_CL_C_VERSION=120 | FileCheck --check-prefix=NVIDIA --implicit-check-not=mem_fence %s
// NVIDIA: membar.gl
// RUN: not %{gpu} -D__OPENCL_VERSION__=120 -cl-std=CL1.2 2>&1 | FileCheck --check-prefix=NONE %s
// NONE: this device has no fence among its groups
