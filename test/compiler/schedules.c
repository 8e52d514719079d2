// RUN: rm -rf %t && mkdir %t && cd %t && xmpcc -fsyntax-only --tmp %s
// RUN: FileCheck --check-prefix=CPU %s < schedules.xmp.cpp
// RUN: FileCheck --check-prefixes=GPU,CUDA %s < schedules.xmp.cu
// RUN: FileCheck --check-prefixes=GPU,OPENCL %s < schedules.xmp.cl
#include <math.h>
#define N 100
double many[N * N], x[N], y[N], m[N][N], w[N][N];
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

// CPU: Register tiles of 'i' by 'j' in SIMD lanes, in cache blocks, with 2 operands packed.
// CPU: constexpr long W = VectorBytes / 4;
// CPU: transpose<W>
// GPU: Each thread keeps a register tile of 8 over 'i' by 8 over 'j'; 2 operands are staged in shared memory.
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) via[i][j] |= cost[i][k] & cost[j][k];

// A recurrence keeps the inner loop in order, and lanes over 'i' would only gather and scatter.
// CPU: Iterations run as written.
// GPU: Threads run across 'i'.
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 1; j < N; j++) cost[i][j] += cost[i][j - 1];

// Lanes leave a loop one by one.
// CPU: Iterations over 'i' run in SIMD lanes
// CPU: while (true)
// CPU: if (!any<W>(active
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    double z = x[i];
    while (z < 100) z = z * z + 1;
    y[i] = z;
  }

// The logarithm is rounded to an integer, so its last bit counts.
// CPU: Iterations over 'i' run in SIMD lanes
// CPU: expInLanes
// CPU-NOT: logInLanes
// CPU: __builtin_log(
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    y[i] = exp(x[i]) * sin(x[i]) * cos(x[i]);
    next[i] = (int)log(x[i]);
  }

// CPU: Iterations over 'j' run in SIMD lanes, 4 rows at a time.
// GPU: Threads run across 'j' and down 'i', 4 rows each.
#pragma xmp device loop
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) {
      double near = 0;
      for (int a = -1; a <= 1; a++)
        for (int b = -1; b <= 1; b++) near += m[i + a][j + b];
      w[i][j] = near;
    }

// GPU: Threads run across 'i'; 1 operand is staged in shared memory.
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    double near = 0;
    for (int k = 0; k < N * N; k++) near += fabs(many[k] - x[i]);
    y[i] = near;
  }

// GPU: Threads run across 'i'; their rows of 1 array pass through shared memory.
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) y[i] += m[i][j] * x[j];

// GPU: x_[{{.*}} >> 1L < period_ ? {{.*}} - period_ : (i_ + 1L) % period_];
  long period = next[0];
#pragma xmp device loop
  for (long i = 0; i < period; i++) y[i] = x[(i + 1) % period];

// CUDA: __shared__ __align__(16) int bins_[8L];
// OPENCL: __local int bins_[8L];
// GPU: update_shared_SUM_int(&bins_[
  int bins[8] = {0};
#pragma xmp device loop reduction(+:bins)
  for (int i = 0; i < N; i++) bins[next[i] & 7] += 1;

// The contiguous subscript goes across the threads, even when its loop is outermost.
// CPU: Iterations over 'i' run in SIMD lanes
// GPU: Threads run across 'i' and down 'j', 4 rows each.
// CUDA: __shared__ __align__(16) double sum_group_[128L];
// CUDA: __syncthreads();
// OPENCL: __local double sum_group_[128L];
// OPENCL: barrier(CLK_LOCAL_MEM_FENCE);
  double sum = 0;
#pragma xmp device loop (i, j) reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) sum += m[j][i] * w[j][i];
  *total = sum;
}

// Neither C's rule for infinities nor a temporary that other files may read costs a product its tiles.
double _Complex left[N][N], right[N][N], product[N][N];
double dot;
void g(void) {
// CPU: Register tiles of 'i' by 'j'
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) product[i][j] += left[i][k] * right[k][j];
// CPU: Register tiles of 'row' by 'j'
#pragma xmp device loop
  for (int row = 0; row < N; row++)
    for (int j = 0; j < N; j++) {
      dot = 0;
      for (int k = 0; k < N; k++) dot += m[row][k] * m[k][j];
      w[row][j] = dot;
    }
}

void h(int n, int j) {
// The sum's element is not among those that it reads, so it waits in lanes.
// CPU: Iterations over 'below' run in SIMD lanes
// CPU: transpose<W>
#pragma xmp device loop
  for (int below = j + 1; below < n; below++)
    for (int k = 0; k < j; k++) m[below][j] -= m[below][k] * m[j][k];
// Reals wait long enough for each other that lanes may pay.
// CPU: Iterations over 'line' run in SIMD lanes. The plain loops run instead
#pragma xmp device loop
  for (int line = 0; line < n; line++)
    for (int k = 1; k < n; k++) m[line][k] = 0.5 * m[line][k - 1] + w[line][k];
}

void with_side_sum(int n, const float *x, const float *y, float *product, float *sums) {
// CPU: Register tiles of 'summed' by 'j'
#pragma xmp device loop
  for (int summed = 0; summed < n; summed++)
    for (int k = 0; k < n; k++) {
      sums[summed] += x[summed * n + k];
      for (int j = 0; j < n; j++) product[summed * n + j] += x[summed * n + k] * y[k * n + j];
    }
}

void inner_loops(int n, int batches, const float *x, const float *y, float *out, float *sums) {
// The terms of an ordered sum are worked out in lanes.
// CPU: expInLanes
// CPU: store<W>(terms_
// CPU: = sum_ + terms_
#pragma xmp device loop
  for (int row = 0; row < batches; row += 2) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += expf(x[row * n + j]);
    out[row] = sum;
  }
// CPU: Iterations over 'centre' run in SIMD lanes.
// CPU: for (int near_offset_ = 0;
#pragma xmp device loop
  for (int centre = 2; centre < n; centre++) {
    float sum = 0;
    for (int near = centre - 2; near <= centre; near++) sum += x[near];
    out[centre] = sum;
  }
// CPU: Register tiles of 'output' by 'input'
#pragma xmp device loop
  for (int output = 0; output < n; output++)
    for (int batch = 0; batch < batches; batch++)
      for (int step = 0; step < n; step++) {
        const float error = y[(batch * n + step) * n + output];
        sums[output] += error;
        for (int input = 0; input < n; input++) out[output * n + input] += x[(batch * n + step) * n + input] * error;
      }
}
