// REQUIRES: cuda
// RUN: %simulated xmpcc -O1 %s -o %t
#include <stdio.h>
#pragma xmp nodes p[*]
static double a[1 << 19];

int main(void) {
  double sum = 0;
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < 1 << 19; i += 64) sum += a[i] = i;
#pragma xmp task on p[0]
  printf("sum %.0f\n", sum);
}

// A GPU is used with no setting, and without the simulator the same binary finds none.
// RUN: XMP_VERBOSE=1 %simulated %t 2>&1 | FileCheck --check-prefixes=SUM,DEFAULT --implicit-check-not=calibrat %s
// SUM-DAG: sum 2147221504
// DEFAULT-DAG: device cuda:0 is Simulated GPU
// RUN: CUDA_VISIBLE_DEVICES= %t 2>&1 | FileCheck --check-prefix=SUM --implicit-check-not=warning %s

// Devices of both kinds work together, though they have the same number.
// RUN: XMP_DEVICES=cuda:0,opencl:0 XMP_DEVICE_RATIO=1 XMP_REPORT=1 %simulated %t 2>&1 | FileCheck --check-prefixes=SUM,BOTH %s
// BOTH-DAG: {{ 0 +[1-9][0-9]+ +[1-9][0-9]+ .*}}devices.c:9

// Ranks divide the GPUs that they all see, and keep those that only they see.
// RUN: XMP_VERBOSE=1 %simulated --gpus 4 %mpirun 2 %t 2>&1 | FileCheck --check-prefix=DIVIDED --implicit-check-not='is Sim' %s
// DIVIDED-DAG: rank 0: device cuda:0 is Sim
// DIVIDED-DAG: rank 0: device cuda:1 is Sim
// DIVIDED-DAG: rank 1: device cuda:2 is Sim
// DIVIDED-DAG: rank 1: device cuda:3 is Sim
// RUN: XMP_VERBOSE=1 %simulated --gpus 4 %mpirun 1 env CUDA_VISIBLE_DEVICES=0,1 %t : -np 2 env CUDA_VISIBLE_DEVICES=2,3 %t 2>&1 \
// RUN:   | FileCheck --check-prefix=GIVEN --implicit-check-not='is Sim' %s
// GIVEN-DAG: rank 0: device cuda:0 is Sim
// GIVEN-DAG: rank 0: device cuda:1 is Sim
// GIVEN-DAG: rank 1: device cuda:0 is Sim
// GIVEN-DAG: rank 2: device cuda:1 is Sim

// A driver that does not work is named. Having no GPU is no fault.
// RUN: %simulated --driver-error 803 %t 2>&1 | FileCheck --check-prefixes=SUM,BROKEN %s
// BROKEN-DAG: xmp: warning: CUDA does not start: cudaErrorSystemDriverMismatch
// RUN: XMP_DEVICES=cuda %simulated --driver-error 35 not %t 2>&1 | FileCheck --check-prefix=NEEDED %s
// RUN: XMP_DEVICES=cuda:0 %simulated --driver-error 35 not %t 2>&1 | FileCheck --check-prefix=NEEDED %s
// NEEDED: xmp: error: CUDA does not start: cudaErrorInsufficientDriver
// RUN: %simulated --gpus 0 %t 2>&1 | FileCheck --check-prefix=SUM --implicit-check-not=warning %s
