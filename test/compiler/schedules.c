// RUN: rm -rf %t && mkdir %t && cd %t && xmpcc -fsyntax-only --tmp %s
// RUN: FileCheck --check-prefix=CPU %s < schedules.xmp.cpp
// RUN: FileCheck --check-prefixes=GPU,CUDA %s < schedules.xmp.cu
// RUN: FileCheck --check-prefixes=GPU,OPENCL %s < schedules.xmp.cl
#include <math.h>
#define N 100
double x[N], y[N], m[N][N], w[N][N];
int cost[N][N], via[N][N], next[N];

void f(double *total) {
// CPU: Iterations over 'i' run in SIMD lanes
// CPU: for (int j_
// CPU: splat<W>(x_[(long)j_]) - load<W>(x_[(long)i_])
// CPU: __builtin_elementwise_sqrt
// GPU: Threads run across 'i'.
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    double pull = 0;
    for (int j = 0; j < N; j++) pull += 1 / sqrt(1 + fabs(x[j] - x[i]));
    y[i] = pull;
  }

// CPU: Register tiles of 6 over 'i' by 2 W over 'j', in SIMD lanes; 1 operand packed into panels.
// CPU: constexpr long W = VectorBytes / 4;
// GPU: Threads run across 'j' and down 'i'.
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) via[i][j] |= cost[i][k] & cost[j][k];

// A recurrence keeps the inner loop in order, and lanes over 'i' would only gather.
// CPU: Iterations run as written.
// GPU: Threads run across 'i'.
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 1; j < N; j++) m[i][j] += m[i][j - 1];

// The contiguous subscript goes across the threads, even when its loop is outermost.
// CPU: Iterations over 'i' run in SIMD lanes
// GPU: Threads run across 'i' and down 'j'.
// CUDA: __shared__ double sum_group_[128L];
// CUDA: __syncthreads();
// OPENCL: __local double sum_group_[128L];
// OPENCL: barrier(CLK_LOCAL_MEM_FENCE);
  double sum = 0;
#pragma xmp device loop (i, j) reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) sum += m[j][i] * w[j][i];
  *total = sum;
}
