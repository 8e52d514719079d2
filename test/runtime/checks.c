// --check names each kind of mistake, with its line, element and rank.
// RUN: xmpcc --no-cuda --check -w %s -o %t
// DEFINE: %{fails} = not %mpirun 2 %t
// RUN: XMP_DEVICES=opencl %mpirun 3 %t 0 2>&1 | count 0
#include <math.h>
#include <stdlib.h>
#include <xmp.h>
#define N 12
#define AT(i, j) a[i][j]
#pragma xmp nodes p[*]
#pragma xmp template t[N], turns[N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute turns[cyclic] onto p
double a[N][4], b[N], c[N], plain[N];
#pragma xmp align a[i][*] with t[i]
#pragma xmp align b[i] with t[i]
#pragma xmp align c[i] with turns[i]
#pragma xmp shadow a[1][0]

int main(int argc, char **argv) {
  const int which = atoi(argv[argc - 1]);
  int order[N];
  for (int i = 0; i < N; i++) order[i] = which == 6 && i == 7 ? 2 : i;

#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++) {
// RUN: %{fails} 1 2>&1 | %diagnostics --check-prefix=OWN %s
// OWN: checks.c:[[@LINE+1]]: error: rank 0 writes b[11], which it does not own: of dimension 1, it has 0 to 5
    b[which == 1 && i == 0 ? N - 1 : i] = i;
// RUN: %{fails} 2 2>&1 | %diagnostics --check-prefix=BOUNDS %s
// BOUNDS: checks.c:[[@LINE+1]]: error: rank 1 writes a[9][4], which is out of bounds: the subscript 4 is not from 0 to 3
    for (int j = 0; j < 4 + (which == 2 && i == 9); j++) AT(i, j) = i + j;
  }
#pragma xmp loop on turns[i]
// RUN: %{fails} 3 2>&1 | %diagnostics --check-prefix=CYCLE %s
// CYCLE: checks.c:[[@LINE+1]]: error: rank 1 writes c[4], which it does not own
  for (int i = 0; i < N; i++) c[i + (which == 3 && i == 3)] = i;

  for (int step = 0; step < 3; step++) {
    if (which != 4 || step != 2) {
#pragma xmp reflect (a)
    }
#pragma xmp device loop on t[i]
// RUN: %{fails} 4 2>&1 | %diagnostics --check-prefix=STALE %s
// STALE: checks.c:[[@LINE+3]]: error: rank 1 reads a[5][1] from a shadow that is stale: rank 0 has changed it since
// RUN: %{fails} 5 2>&1 | %diagnostics --check-prefix=END %s
// END: checks.c:[[@LINE+1]]: error: rank 0 reads a[-1][1] from a shadow past the array's end
    for (int i = which != 5; i < N; i++) b[i] = a[i - 1][1];
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++) a[i][1] += b[i];
  }

#pragma xmp device loop
// RUN: %{fails} 6 2>&1 | %diagnostics --check-prefix=TWICE %s
// TWICE: checks.c:[[@LINE+1]]: error: rank {{.}} writes plain[2] in iteration 7, and iteration 2 writes it at
  for (int i = 0; i < N; i++) plain[order[i]] = i;

// The device's kernel is made to round upward.
// RUN: sed 's/rint(/ceil(/' %t > %t.faulty && chmod +x %t.faulty
#pragma xmp device loop
// RUN: XMP_DEVICES=opencl %{fails}.faulty 11 2>&1 | %diagnostics --check-prefix=DEVICE %s
// DEVICE: checks.c:[[@LINE+1]]: error: rank {{.}} writes plain[{{.}}], which is {{.*}} when the loop runs in order, but {{.*}} a device
  for (int i = 0; i < N; i++) plain[i] = rint(order[i] + 0.25);

#pragma xmp reflect (a)
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++) {
// RUN: %{fails} 12 2>&1 | %diagnostics --check-prefix=RACED %s
// RACED: checks.c:[[@LINE+1]]: error: rank 1 reads a[5][0] from a shadow, while rank 0 changes it in the same loop
    if (which == 12) a[i][0] += a[i - 1][0];
// RUN: %{fails} 13 2>&1 | %diagnostics --check-prefix=LOST %s
// LOST: checks.c:[[@LINE+1]]: error: rank 1 writes a[5][2], which it does not own: the owner never sees
    if (which == 13) a[i - 1][2] = -1;
// RUN: %{fails} 14 2>&1 | %diagnostics --check-prefix=OVER %s
// OVER: checks.c:[[@LINE+1]]: error: rank {{.}} writes *(&b[i] + 1), which lies outside its part of 'b'
    if (which == 14) *(&b[i] + 1) = 0;
  }
// RUN: %{fails} 15 2>&1 | %diagnostics --check-prefix=SOURCE %s
// SOURCE: checks.c:[[@LINE+1]]: error: ranks 0 and 1 give this collective different sizes, sources or subscripts
#pragma xmp bcast (argc) from p[which == 15 ? xmpc_node_num() : 0]

// RUN: %{fails} 10 2>&1 | %diagnostics --check-prefix=APART %s
// APART: error: the ranks reach different collectives: rank 0 is at {{.*}}checks.c:[[@LINE+2]], but rank 1 is at the program's end
  if (which != 10 || xmpc_node_num() == 0) {
#pragma xmp barrier
  }
  return 0;
}
