// REQUIRES: cuda
// Short kernels that wait their turn, and come back with the same arguments, are replayed as CUDA graphs.
// RUN: rm -rf %t && mkdir %t && cd %t && gcc %s -o serial && %simulated xmpcc --devices=cuda -O1 %s -o steps
// RUN: gcc -shared -fPIC %S/Inputs/frozen.c -o frozen.so
// DEFINE: %{run} = XMP_DEVICES=cuda XMP_DEVICE_RATIO=1 XMP_FALLBACK=error STARPU_PROFILING=1 STARPU_WORKER_STATS=1 \
// DEFINE:   %simulated --summary env LD_PRELOAD=./frozen.so timeout 20 ./steps
#include <stdio.h>
#include <stdlib.h>

extern _Atomic int frozen __attribute__((weak));
enum { N = 16 };
static unsigned u[4096], v[4096];

// The factor changes after each `period` steps, and the host then reads the result.
int main(int argc, char **argv) {
  const int steps = atoi(argv[1]), period = atoi(argv[2]);
  unsigned all = 0;
  for (int step = 0; step < steps; step++) {
    const unsigned factor = step / period * 2 + 2;
    if (&frozen) frozen = step % period >= 2 && step % period < period - 1;
#pragma xmp device loop map_threads(i:16)
    for (int i = 0; i < N; i++) v[i] = u[i] * factor + u[N - 1 - i] + i;
#pragma xmp device loop map_threads(i:16)
    for (int i = 0; i < N; i++) u[i] = v[i] * 3 + v[N - 1 - i] / 2;
    if (step % period == period - 1) all = all * 7 + u[1] + u[N - 1];
  }
  printf("%u\n", all);
}

// Each kernel is still one of StarPU's tasks.
// RUN: ./serial 120 120 > expected && %{run} 120 120 2> errors | diff - expected && FileCheck %s < errors
// CHECK-DAG: {{^ *}}240 task(s)
// CHECK-DAG: kernels in CUDA graphs: {{[1-9][0-9]+$}}

// There are more graphs than the runtime keeps.
// RUN: ./serial 4800 120 > expected && %{run} 4800 120 2> errors | diff - expected && FileCheck --check-prefix=MANY %s < errors
// MANY: kernels in CUDA graphs: {{[0-9]{4}$}}

// Arguments that never come back get none.
// RUN: ./serial 300 10 > expected && %{run} 300 10 2> errors | diff - expected && not grep graphs errors
