// An element that a node does not hold stops the run, with the line that uses it.
// RUN: xmpcc -O1 -w --no-cuda %s -o %t
// RUN: not env XMP_DEVICES=none %mpirun 2 %t h 2>&1 | FileCheck --check-prefix=HOST %s
// RUN: not env XMP_DEVICES=none %mpirun 2 %t c 2>&1 | FileCheck --check-prefix=CYCLIC %s
// RUN: not env XMP_DEVICES=none %mpirun 2 %t w 2>&1 | FileCheck --check-prefix=WRAP %s
// RUN: not env XMP_DEVICES=none %mpirun 2 %t s 2>&1 | FileCheck --check-prefix=SPAWN %s
// RUN: not env XMP_DEVICES=none %mpirun 2 %t k 2>&1 | FileCheck --check-prefix=KERNEL %s
// RUN: not env XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %mpirun 2 %t k 2>&1 | FileCheck --check-prefix=KERNEL %s
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %mpirun 2 %t g | FileCheck --check-prefix=GUARDED %s
// A node that has both ends needs no periodic reflect. Other nodes are told that they do.
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %mpirun 1 %t p | FileCheck --check-prefix=ALONE %s
// RUN: XMP_DEVICES=none %mpirun 2 %t p 2>&1 | FileCheck --check-prefix=UNFILLED %s
#include <stdio.h>

#define N 64
static long x[N], ring[N], dealt[N], sum;
static int to[N];
#pragma xmp nodes p[*]
#pragma xmp template t[N], c[N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic] onto p
#pragma xmp align [i] with t[i] :: x, ring
#pragma xmp align dealt[i] with c[i]
#pragma xmp shadow ring[1]

static void visit(int k, int depth) {
  // SPAWN: strays.c:[[@LINE+1]]: error: rank {{.}} uses an element of 'x' that it does not own
  sum += x[k];
  if (depth > 0) {
#pragma xmp device spawn
    visit(N - 1 - k, depth - 1);
  }
}

int main(int argc, char **argv) {
  for (int i = 0; i < N; i++) to[i] = i == 5 ? 41 : i ^ 2;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) x[i] = ring[i] = i + 1;
#pragma xmp reflect (ring)
  switch (argv[argc - 1][0]) {
    case 'h':
#pragma xmp loop on t[i]
      // HOST: strays.c:[[@LINE+1]]: error: rank 0 uses index 41 of dimension 1 of 'x', which it does not own: there it has 0 to 31
      for (int i = 0; i < N; i++) x[to[i]] += 1;
      break;
    case 'c':
#pragma xmp loop on c[i]
      // CYCLIC: strays.c:[[@LINE+1]]: error: rank 1 uses index 40 of dimension 1 of 'dealt', which it does not own
      for (int i = 0; i < N; i++) dealt[to[i] - (i == 5)] = 1;
      break;
    case 'w':
#pragma xmp loop on t[i] reduction(+:sum)
      // WRAP: strays.c:[[@LINE+1]]: error: rank 1 uses index 0 {{.*}} no 'reflect' with 'width(/periodic/...)' has filled that
      for (int i = 0; i < N; i++) sum += ring[i + 1 < N ? i + 1 : 0];
      break;
    case 's':
#pragma xmp device loop on t[i] reduction(+:sum)
      for (int i = 0; i < N; i++) visit(i, 1);
      break;
    case 'k':
#pragma xmp device loop on t[i]
      for (int i = 0; i < N; i++) {
        const long own = ring[to[i] / 64 + i];
#pragma xmp device atomic
        // KERNEL: strays.c:[[@LINE+1]]: error: rank 0 uses an element of 'x' that it does not own
        x[to[i]] += own;
      }
      break;
    case 'g':
#pragma xmp device loop on t[i] reduction(+:sum)
      // GUARDED: sum 2072
      for (int i = 0; i < N; i++) sum += to[i] / 32 == i / 32 ? x[to[i]] : 0;
      break;
    default:
      // ALONE: sum 85344
      // UNFILLED: strays.c:[[@LINE+1]]: warning: {{.*}}a subscript of 'ring' may wrap around to another node's element
#pragma xmp device loop on t[i] reduction(+:sum)
      for (int i = 0; i < N; i++) sum += i * ring[(i + 1) % N];
  }
  printf("sum %ld\n", sum);
  return 0;
}
