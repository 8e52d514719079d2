// An element that a node does not hold stops the run, with the line that uses it.
// RUN: xmpcc -O1 -w --no-cuda %s -o %t
// RUN: not env XMP_DEVICES=none %mpirun 2 %t h 2>&1 | FileCheck --check-prefix=HOST %s
// RUN: not env XMP_DEVICES=none %mpirun 2 %t c 2>&1 | FileCheck --check-prefix=CYCLIC %s
// RUN: not env XMP_DEVICES=none %mpirun 2 %t w 2>&1 | FileCheck --check-prefix=WRAP %s
// RUN: not env XMP_DEVICES=none %mpirun 2 %t s 2>&1 | FileCheck --check-prefix=SPAWN %s
// RUN: not env XMP_DEVICES=none %mpirun 2 %t k 2>&1 | FileCheck --check-prefix=KERNEL %s
// RUN: not env XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %mpirun 2 %t k 2>&1 | FileCheck --check-prefix=KERNEL %s
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %mpirun 2 %t g | FileCheck --check-prefix=GUARDED %s
// RUN: for way in r t f o l y a; do not env XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %mpirun 2 %t $way 2>&1; done \
// RUN:   | FileCheck --check-prefix=WAYS %s
// Subscripts that the shadow is not known to cover, but that stay in the node's part, leave their loops on devices.
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 XMP_FALLBACK=error %mpirun 2 %t i | FileCheck --check-prefix=INSIDE %s
// A loop brings the elements at the other end itself, if no periodic reflect has.
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %mpirun 1 %t p | FileCheck --check-prefix=ALONE %s
// RUN: XMP_DEVICES=none %mpirun 3 %t p | FileCheck --check-prefix=ALONE %s
#include <stdio.h>

#define N 64
#define TO(i) (i == 5 ? 41 : i ^ 2)
static long x[N], ring[N], dealt[N], sum;
static int steps[] = {-1, 0, 1, 2};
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

static void bump(long *element) { *element += 1; }

int main(int argc, char **argv) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) x[i] = ring[i] = i + 1;
#pragma xmp reflect (ring)
  switch (argv[argc - 1][0]) {
    case 'h':
#pragma xmp loop on t[i]
      // HOST: strays.c:[[@LINE+1]]: error: rank 0 uses index 41 of dimension 1 of 'x', which it does not own: there it has 0 to 31
      for (int i = 0; i < N; i++) x[TO(i)] += 1;
      break;
    case 'c':
#pragma xmp loop on c[i]
      // CYCLIC: strays.c:[[@LINE+1]]: error: rank 1 uses index 40 of dimension 1 of 'dealt', which it does not own
      for (int i = 0; i < N; i++) dealt[TO(i) - (i == 5)] = 1;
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
        const long own = ring[TO(i) / 64 + i];
#pragma xmp device atomic
        // KERNEL: strays.c:[[@LINE+1]]: error: rank 0 uses an element of 'x' that it does not own
        x[TO(i)] += own;
      }
      break;
    case 'g':
#pragma xmp device loop on t[i] reduction(+:sum)
      // GUARDED: sum 2072
      for (int i = 0; i < N; i++) sum += TO(i) / 32 == i / 32 ? x[TO(i)] : 0;
      break;
    case 'r':
#pragma xmp device loop on t[i] reduction(+:sum)
      for (int i = 2; i < N - 2; i++)
        // WAYS: strays.c:[[@LINE+1]]: error: rank {{.}} uses index {{33|30}} of dimension 1 of 'ring'
        for (int k = -argc; k <= argc; k++) sum += ring[i + k];
      break;
    case 't':
#pragma xmp device loop on t[i] reduction(+:sum)
      for (int i = 2; i < N - 2; i++)
        // WAYS: strays.c:[[@LINE+1]]: error: rank 0 uses index 33 of dimension 1 of 'ring'
        for (int q = 0; q < 4; q++) sum += ring[i + steps[q]];
      break;
    case 'f':
#pragma xmp device loop on t[i]
      // WAYS: strays.c:[[@LINE+1]]: error: rank 0 uses index 32 of dimension 1 of 'x'
      for (int i = 0; i < N / 2; i++) x[2 * i] = 0;
      break;
    case 'o':
#pragma xmp device loop on t[i] reduction(+:sum)
      for (int i = 0; i < N; i++) {
        const double pace = 0.04 * (double)x[i];
        const int drift = (int)pace;
        // WAYS: strays.c:[[@LINE+1]]: error: rank 1 uses an element of 'ring' that is further {{.*}} than the shadow is wide
        sum += ring[i - drift];
      }
      break;
    case 'l':
#pragma xmp device loop on t[i] reduction(firstmax:sum/argc/)
      for (int i = 0; i < N; i++)
        // WAYS: strays.c:[[@LINE+1]]: error: rank 0 uses an element of 'x' that it does not own
        if (x[TO(i)] > sum) sum = x[TO(i)], argc = i;
      break;
    case 'y':
#pragma xmp device loop on c[i] reduction(+:sum)
      // WAYS: strays.c:[[@LINE+1]]: error: rank 1 uses an element of 'dealt' that it does not own
      for (int i = 0; i < N; i++) sum += dealt[TO(i) - (i == 5)];
      break;
    case 'a':
#pragma xmp loop on t[i]
      // WAYS: strays.c:[[@LINE+1]]: error: rank 0 uses index 41 of dimension 1 of 'x'
      for (int i = 0; i < N; i++) bump(&x[TO(i)]);
      break;
    case 'i':
#pragma xmp device loop on t[i] reduction(+:sum)
      for (int i = 1; i < N - 1; i++) {
        int next = i + 1;
        if (next > N - 2) next = N - 2;
        for (int q = 0; q <= argc; q++) sum += ring[i + steps[q]] + ring[i + q - 1] + ring[next];
      }
#pragma xmp device loop on t[i] reduction(+:sum)
      for (int i = 0; i < N; i++)
        if (i % 2 == 0) sum += x[i + argc - 1];
      long most = 0;
#pragma xmp device loop on t[i] reduction(firstmax:most/argc/) reduction(+:sum)
      for (int i = 0; i < N; i++) {
        if (x[i ^ 2] > most) most = x[i ^ 2], argc = i;
        sum++;
      }
      // INSIDE: sum 19438, 64 at 61
      printf("sum %ld, %ld at %d\n", sum, most, argc);
      break;
    default:
      // ALONE: sum 85344
#pragma xmp device loop on t[i] reduction(+:sum)
      for (int i = 0; i < N; i++) sum += i * ring[(i + 1) % N];
  }
  printf("sum %ld\n", sum);
  return 0;
}
