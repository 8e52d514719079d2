// What stops an indirect loop, and what does not.
// RUN: xmpcc -O1 -w -fopenmp --no-cuda %s -o %t
// RUN: for way in o u c a l t f s; do not env XMP_DEVICES=none %mpirun 2 %t $way 2>&1; done | FileCheck %s
// RUN: not env XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %mpirun 2 %t u 2>&1 | FileCheck --check-prefix=DEVICE %s
// Index arrays that a system call, a `bcast` or a device writes are inspected again, with or without protected pages.
// RUN: XMP_DEVICES=none %mpirun 2 %t w | FileCheck --check-prefix=WRITTEN %s
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %mpirun 2 %t w | FileCheck --check-prefix=WRITTEN %s
// RUN: XMP_DEVICES=none XMP_PROTECT=0 %mpirun 2 %t w | FileCheck --check-prefix=WRITTEN %s
// The threads of an OpenMP team share one node's ghosts.
// RUN: XMP_DEVICES=none OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %mpirun 2 %t p | FileCheck --check-prefix=TEAM %s
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xmp.h>

#define N 40000
static double x[N], y[N];
static int to[N];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: x, y

static void gather(void) {
  double sum = 0;
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++)
    // CHECK: indirect.c:[[@LINE+1]]: error: rank 1 uses index 40000 of dimension 1 of 'x', which is outside the array: that has 0 to 39999
    sum += x[to[i]];
#pragma xmp task on p[0]
  printf("%.0f\n", sum);
}

static void share(void) {
#pragma xmp loop on t[i]
#pragma omp for
  for (int i = 0; i < N; i++) y[to[i]] += x[i];
}

int main(int argc, char **argv) {
  for (int i = 0; i < N; i++) to[i] = N - 1 - i;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) x[i] = i;
  switch (argv[argc - 1][0]) {
    case 'o':
      to[N - 2] = N;
      gather();
      break;
    case 'u':
      // The first is never used.
      to[3] = -1, to[7] = -5;
#pragma xmp device loop on t[i]
      for (int i = 0; i < N; i++)
        // CHECK: indirect.c:[[@LINE+2]]: error: rank 0 uses index -5 of dimension 1 of 'x', which is outside the array
        // DEVICE: indirect.c:[[@LINE+1]]: error: rank 0 uses index -5 of dimension 1 of 'x', which is outside the array
        if (x[i] > 4) y[i] = x[to[i]];
      break;
    case 'c':
      to[0] = 0, to[N - 1] = 0;
#pragma xmp loop on t[i]
      // CHECK: indirect.c:[[@LINE+1]]: error: rank 1 and another have both written one of rank 0's elements of 'y'
      for (int i = 0; i < N; i++) y[to[i]] = 2 * y[to[i]] + 1;
      break;
    case 'a':
      to[0] = 0, to[N - 1] = 0;
#pragma xmp loop on t[i]
      // CHECK: indirect.c:[[@LINE+1]]: error: rank 1 and another have both written one of rank 0's elements of 'y'
      for (int i = 0; i < N; i++) y[to[i]] = i + 1;
      break;
    case 'l':
#pragma xmp loop on t[i]
      // CHECK: indirect.c:[[@LINE+1]]: error: rank 0 uses index 39999 of dimension 1 of 'x', {{.*}} passes its address on
      for (int i = 0; i < 1; i++) memcpy(&y[i], &x[to[i]], (argc - 1) * sizeof *x);
      break;
    case 't':
#pragma xmp task on p[0]
#pragma xmp loop on t[i]
      // CHECK: indirect.c:[[@LINE+1]]: error: rank 0 uses x[39999], which it does not own, and whose owner does not run this loop
      for (int i = 0; i < N / 2; i++) y[i] = x[to[i]];
      break;
    case 'f':
#pragma xmp loop on t[i]
      for (int i = 0; i < 1; i++) {
        int best = i;
        for (int k = 0; k < 3; k++)
          if (x[k] == 1) best = to[k];
        // CHECK: indirect.c:[[@LINE+1]]: error: rank 0 uses x[39998], which it does not own and has not fetched
        y[i] = x[best];
      }
      break;
    case 's':
#pragma xmp device loop on t[i]
      for (int i = 0; i < N; i++) {
        const int *q = &to[i];
        // CHECK: indirect.c:[[@LINE+1]]: error: rank {{.}} uses an element of 'x' that it does not own
        y[i] += x[i] >= 0 ? x[*q++] : 0;
      }
      break;
    case 'p':
#pragma omp parallel
      for (int round = 0; round < 5; round++) {
#pragma xmp loop on t[i]
#pragma omp for
        for (int i = 0; i < N; i++) y[i] += x[to[i]];
        share();
      }
#pragma xmp loop on t[i]
#pragma omp parallel for
      for (int i = 0; i < N; i++) y[i] += x[to[i]];
      // TEAM: 439989 0 39999
#pragma xmp task on p[0]
      printf("%.0f %.0f %.0f\n", y[0], y[1] - 11 * (N - 2), y[N / 2 - 1] / 11 + N / 2 - 1);
      break;
    default:
      // WRITTEN: 799980000
      // WRITTEN-NEXT: 799980000
      gather();
      gather();
      // WRITTEN-NEXT: 799950001
      if (read(open("/dev/zero", O_RDONLY), &to[N / 4], sizeof *to) < 0) return 1;
      gather();
      // WRITTEN-NEXT: 799940002
      if (xmpc_node_num() == 0) to[3 * N / 4] = 0;
#pragma xmp bcast (to)
      gather();
      // WRITTEN-NEXT: 799940009
#pragma xmp device loop
      for (int i = 0; i < N; i++)
        if (i == 3 * N / 4) to[i] = 7;
      gather();
  }
  return 0;
}
