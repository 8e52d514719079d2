// examples/matmul.c in CUDA, without tensor cores. A block computes 128 by 128 elements and a thread 8 by 8,
// in registers. While one pair of panels in shared memory is used, the next is on its way.
#include "product.cuh"

constexpr int kTile = 128;
constexpr int kDepth = 8;
constexpr int kSide = 16;
constexpr int kThreads = kSide * kSide;
constexpr int kOwn = kTile / kSide;
constexpr int kLoads = kTile * kDepth / kThreads;
constexpr int kPadded = (N + kTile - 1) / kTile * kTile;

/// A thread's rows or columns come in pairs, so that it reads 16 bytes at once and its neighbours read the
/// next.
__device__ int placeOf(int thread, int own) { return own / 2 * 2 * kSide + 2 * thread + own % 2; }

__device__ void readOwn(double (&values)[kOwn], const double* line, int thread) {
#pragma unroll
  for (int own = 0; own < kOwn; own += 2) {
    const double2 pair = *reinterpret_cast<const double2*>(line + placeOf(thread, own));
    values[own] = pair.x;
    values[own + 1] = pair.y;
  }
}

__global__ void __launch_bounds__(kThreads)
    multiply(double* __restrict__ c, const double* __restrict__ a, const double* __restrict__ b) {
  // The panel of A is transposed, and padded so that its stores fall in different banks.
  __shared__ __align__(16) double panelA[2][kDepth][kTile + 2];
  __shared__ __align__(16) double panelB[2][kDepth][kTile];
  const int thread = threadIdx.x, x = thread % kSide, y = thread / kSide;
  const size_t top = blockIdx.y * kTile, left = blockIdx.x * kTile;
  double sum[kOwn][kOwn] = {}, nextA[kLoads], nextB[kLoads];

  const auto fetch = [&](int first) {
#pragma unroll
    for (int load = 0; load < kLoads; ++load) {
      const int at = load * kThreads + thread;
      nextA[load] = a[(top + at / kDepth) * kPadded + first + at % kDepth];
      nextB[load] = b[static_cast<size_t>(first + at / kTile) * kPadded + left + at % kTile];
    }
  };

  fetch(0);
  for (int first = 0; first < kPadded; first += kDepth) {
    // One barrier is enough: a thread that writes these panels again has passed the next one.
    const int turn = first / kDepth % 2;
#pragma unroll
    for (int load = 0; load < kLoads; ++load) {
      const int at = load * kThreads + thread;
      panelA[turn][at % kDepth][at / kDepth] = nextA[load];
      panelB[turn][at / kTile][at % kTile] = nextB[load];
    }
    __syncthreads();
    if (first + kDepth < kPadded) fetch(first + kDepth);
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      double fromA[kOwn], fromB[kOwn];
      readOwn(fromA, panelA[turn][k], y);
      readOwn(fromB, panelB[turn][k], x);
#pragma unroll
      for (int i = 0; i < kOwn; ++i)
#pragma unroll
        for (int j = 0; j < kOwn; ++j) sum[i][j] += fromA[i] * fromB[j];
    }
  }

#pragma unroll
  for (int i = 0; i < kOwn; ++i)
#pragma unroll
    for (int j = 0; j < kOwn; j += 2)
      *reinterpret_cast<double2*>(&c[(top + placeOf(y, i)) * kPadded + left + placeOf(x, j)]) =
          make_double2(sum[i][j], sum[i][j + 1]);
}

int main() {
  timeProduct(kPadded, [](double* c, const double* a, const double* b) {
    multiply<<<dim3(kPadded / kTile, kPadded / kTile), kThreads>>>(c, a, b);
  });
}
