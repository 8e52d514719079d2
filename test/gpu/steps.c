// REQUIRES: cuda
// What the steps of a periodic stencil, and of conjugate gradients, ask of GPUs.
// RUN: rm -rf %t && mkdir %t && cd %t && gcc %s -o serial && %simulated xmpcc --devices=cuda -O1 %s -o stencil
// RUN: gcc -shared -fPIC %S/Inputs/frozen.c -o frozen.so && mpicc -shared -fPIC %S/Inputs/aware_mpi.c -o aware_mpi.so
// RUN: ./serial 2 > 2.expected && ./serial 12 > 12.expected
#include <stdio.h>
#include <stdlib.h>

extern _Atomic int frozen __attribute__((weak));
enum { ROWS = 256, COLUMNS = 512 };
double u[ROWS][COLUMNS], v[ROWS][COLUMNS];
#pragma xmp nodes p[*]
#pragma xmp template t[ROWS]
#pragma xmp distribute t[block] onto p
#pragma xmp align u[i][*] with t[i]
#pragma xmp align v[i][*] with t[i]
#pragma xmp shadow u[1][0]

int main(int argc, char **argv) {
  const int steps = atoi(argv[1]);
#pragma xmp device loop on t[i]
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) u[i][j] = (i * 7 + j) % 13;
  for (int step = 0; step < steps; step++) {
    if (&frozen && step == 2) frozen = 1;
#pragma xmp reflect (u) width(/periodic/1, 0)
#pragma xmp device loop on t[i]
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < COLUMNS; j++) v[i][j] = u[(i + ROWS - 1) % ROWS][j] + u[(i + 1) % ROWS][j];
#pragma xmp device loop on t[i]
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < COLUMNS; j++) u[i][j] = v[i][j] - u[i][j];
  }
  if (&frozen) frozen = 0;
  double sum = 0;
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) sum += u[i][j] * (i + 1);
#pragma xmp task on p[0]
  printf("%.0f\n", sum);
}

// Each line of `added` is what ten more steps add: the host's waits, CUDA's blocking calls, the bytes between the host
// and the GPUs, and those between GPUs. Then comes the most that one GPU has held.
// DEFINE: %{on} = XMP_DEVICES=cuda XMP_DEVICE_RATIO=1 XMP_FALLBACK=error XMP_REPORT=1 %simulated --summary
// DEFINE: %{count} = awk -F '[ ,]+' '/^waits/ { w = $NF - w } /^simulated/ { b = $7 - b; h = $14 - h; p = $17 - p; held = $NF } \
// DEFINE:   END { print "waits", w, "blocking", b, "host", h, "peers", p, "held", int(held / 1e5) }'
// RUN: added() { for steps in 2 12; do %{on} "$@" ./stencil $steps 2>&3 | diff - $steps.expected; done 3>&1 | %{count}; }; \
// RUN: { added; added --gpus 4; added --gpus 4 --no-peer-links; added --memory 1 --gpus 4; added --memory 1; } | FileCheck %s
// CHECK:      waits 0 blocking 0 host 0 peers 0
// CHECK-NEXT: waits 20 blocking 0 host 163840 peers 245760 held {{[5-9]$}}
// CHECK-NEXT: blocking 0 host 655360 peers 0
// CHECK-NEXT: blocking 0 host 163840 peers 245760
// CHECK-NEXT: host {{[1-9][0-9]{7} }}peers 0 held {{[0-9]$}}

// The host gives all its steps to a GPU that has stopped.
// RUN: XMP_DEVICES=cuda XMP_DEVICE_RATIO=1 %simulated env LD_PRELOAD=./frozen.so timeout 60 ./stencil 12 | diff - 12.expected

// No halo passes through the runtime's buffers on the host if MPI takes the GPU's memory, but for the first.
// The whole array comes home at exit.
// RUN: %{on} %mpirun 2 env LD_PRELOAD=./aware_mpi.so ./stencil 12 2> errors | diff - 12.expected
// RUN: FileCheck --check-prefix=AWARE %s < errors
// AWARE: {{ 16384 +1064960 +0 +196608 +u }}

// A step of conjugate gradients waits for its two scalars.
// RUN: for steps in 2 12; do %simulated xmpcc --devices=cuda -O1 -DN=500 -DSTEPS=$steps %examples/sparse_cg.c -o cg && %{on} ./cg; done 2>&1 \
// RUN:   | %{count} | FileCheck --check-prefix=SOLVER %s
// SOLVER: waits 20 blocking 0
