/* Steps on a mesh in which every sixteenth point from FAR on is linked to one anywhere. With a second argument, the
   first rank's ghosts come late in the last step. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xmp.h>

#define N 40000
#ifndef FAR
#define FAR 0
#endif
static long x[N], y[N], flow[N];
static int to[N];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: x, y, flow, to

#ifdef GENERAL
static long same(long value, int depth) { return depth == 0 ? value : 1 - same(1 - value, depth - 1); }
#else
#define same(value, depth) (value)
#endif

int main(int argc, char **argv) {
  const int steps = atoi(argv[1]);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) x[i] = i, to[i] = i % 16 == 0 && i >= FAR ? (int)((i * 7919L + 13) % N) : i;
  for (int step = 0; step < steps; step++) {
    if (argc > 2 && step == steps - 1 && xmpc_node_num() > 0) usleep(500000);
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++) y[i] = same(x[to[i]], i % 2);
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++) flow[to[i]] += y[i];
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++) x[i] = (x[i] + flow[i]) % 1009, flow[i] = 0;
  }
  long sum = 0;
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++) sum += x[i] * (i % 17);
#pragma xmp task on p[0]
  printf("%ld\n", sum);
  return 0;
}
