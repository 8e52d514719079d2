// --check reports a fault of the compiler's own. Each is planted in the generated sources.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: xmpcc --no-cuda --check --tmp -fsyntax-only %s
//
// Wrong values in the kernels, and a write and a read that the footprints put in the wrong place.
// RUN: sed -i -E 's/\b100[12568]\b/7/; /Touch/s/Range\(100[34]L\)/Range(0L)/' planted_faults.xmp.cpp
// A last value that is taken for dead.
// RUN: sed -i -E "s/XMP_RT_RESULT(, 4, 1, [^}]*}}, .long..forgotten)/XMP_RT_DROPPED\1/" planted_faults.xmp.c
//
// RUN: %clang -std=c++20 -w -c planted_faults.xmp.cpp -o kernels.o
// RUN: mpicc -w $(xmpcc --showme:compile) -c planted_faults.xmp.c -o host.o
// RUN: xmpcc host.o kernels.o -o faulty
// DEFINE: %{fails} = env XMP_DEVICES=none not ./faulty
// RUN: XMP_DEVICES=none ./faulty 0 2>&1 | count 0
#include <stdlib.h>
#include <string.h>
enum { N = 12 };
struct cell { char tag; double flux[3]; } cells[N];
int in[N], wide[2000], bins[8], kept, forgotten, *seen = &forgotten, *also = &kept;

static void run(int which, int *out) {
  if (which == 1) {
#pragma xmp device loop
// RUN: %{fails} 1 2>&1 | %diagnostics --check-prefix=KERNEL %s
// KERNEL: faults.c:[[@LINE+1]]: error: rank 0 writes out[0], which is 1001 when the loop runs in order, but 7 on CPU workers
    for (int i = 0; i < N; i++) out[i] = in[i] + 1001;
  }
  if (which == 2) {
// RUN: %{fails} 2 2>&1 | %diagnostics --check-prefix=UNPROBED %s
// UNPROBED: faults.c:[[@LINE+1]]: error: on rank 0, element 0 of 'cells' is 1002 when the loop runs in order, but 7 on
#pragma xmp device loop
    for (int i = 0; i < N; i++) {
      const struct cell made = {1, {0, 0, 1002}};
      memcpy(&cells[i], &made, sizeof made);
    }
  }
  if (which == 3) {
#pragma xmp device loop
// RUN: %{fails} 3 2>&1 | %diagnostics --check-prefix=WRITE %s
// WRITE: faults.c:[[@LINE+1]]: error: rank 0 writes out[1003], which the compiled loop would not write: this is a fault of xmpcc's
    for (int i = 0; i < N; i++) if (in[i] == 0) out[i + 1003] = 1;
  }
  if (which == 4) {
    for (int step = 0; step < 2; step++) {
      wide[1004 + N - 1] = 99 + step;
#pragma xmp device loop
// RUN: XMP_DEVICES=opencl not ./faulty 4 2>&1 | %diagnostics --check-prefix=READ %s
// READ: faults.c:[[@LINE+1]]: error: rank 0 writes out[{{.*}}], which is {{.*}} when the loop runs in order, but {{.*}} a device
      for (int i = 0; i < N; i++) out[i] = wide[i + 1004];
    }
  }
  if (which == 5) {
// RUN: %{fails} 5 2>&1 | %diagnostics --check-prefix=SECTION %s
// SECTION: faults.c:[[@LINE+1]]: error: on rank 0, element 0 of the reduction 'bins' is 12060 when the loop runs in order, but 84 on
#pragma xmp device loop reduction(+:bins[0:4])
    for (int i = 0; i < N; i++) bins[in[i]] += 1005;
  }
  if (which == 6) {
// RUN: %{fails} 6 2>&1 | %diagnostics --check-prefix=LAST %s
// LAST: faults.c:[[@LINE+1]]: error: on rank 0, 'kept' is 1006 when the loop runs in order, but 7 on CPU workers
#pragma xmp device loop
    for (int i = 0; i < N; i++) kept = in[i] + 1006, cells[i].tag = kept > 0;
  }
  if (which == 7) {
#pragma xmp device loop
    for (int i = 0; i < N; i++) forgotten = in[i] + 1, cells[i].tag = forgotten;
// RUN: %{fails} 7 2>&1 | %diagnostics --check-prefix=DROPPED %s
// DROPPED: faults.c:[[@LINE+1]]: error: rank 0 reads *seen, which has no value: the loop at {{.*}}faults.c:[[@LINE-3]] keeps
    out[0] = *seen;
  }
  if (which == 8) {
    int most = -1, where = -1;
// RUN: %{fails} 8 2>&1 | %diagnostics --check-prefix=PLACE %s
// PLACE: faults.c:[[@LINE+1]]: error: on rank 0, a reduction's location is 1019 when the loop runs in order, but 18 on
#pragma xmp device loop reduction(firstmax:most/where/)
    for (int i = 0; i < N; i++) if (in[i] + i > most) most = in[i] + i, where = i + 1008;
  }
}

int main(int argc, char **argv) {
  run(atoi(argv[argc - 1]), calloc(2000, sizeof(int)));
  return 0;
}
