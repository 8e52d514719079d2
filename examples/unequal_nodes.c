/* Newton's method from a line of starting points, on nodes of different speeds. Each node gets a block in
   proportion to its speed. To give only the first of two ranks a device:

     mpirun -np 1 -x XMP_DEVICES=opencl ./unequal_nodes : -np 1 -x XMP_DEVICES=none ./unequal_nodes */
#include <stdio.h>
#include "stopwatch.h"
#ifdef _XCALABLEMP
#include <xmp.h>
#endif

#ifndef N
#define N 20011
#endif
#define ROUNDS 100

#pragma xmp nodes p[*]

int main(void) {
#ifdef _XCALABLEMP
  int sizes[xmp_num_nodes()];
  xmp_balanced_blocks(N, sizes);
  fprintf(stderr, "node %d has %d devices and gets %d points\n", xmpc_node_num(), xmp_num_devices(), sizes[xmpc_node_num()]);
#endif
  double root[N], sum = 0.0;
#pragma xmp template t[N]
#pragma xmp distribute t[gblock(sizes)] onto p
#pragma xmp align root[i] with t[i]

  double start = stopwatch();
#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++) {
    double x = 1.0 + i;
    for (int round = 0; round < ROUNDS; round++)
      x = (2.0 * x + (1.0 + i) / (x * x)) / 3.0;
    root[i] = x;
  }

#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++)
    sum += root[i];
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("sum of cube roots %.10e\n", sum);
  }
  return 0;
}
