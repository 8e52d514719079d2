// Prints the bytes a second, read and written, of a copy within the GPU's memory: the better of cudaMemcpy
// and a kernel.
#include <algorithm>

#include "device.cuh"

#ifndef MEBIBYTES
#define MEBIBYTES 1024
#define COPIES 50
#endif

constexpr size_t kBytes = size_t{MEBIBYTES} << 20;
constexpr size_t kElements = kBytes / sizeof(double2);
constexpr int kThreads = 256;
constexpr int kCopies = COPIES;
constexpr int kTries = 3;

__global__ void copyElements(double2* __restrict__ to, const double2* __restrict__ from) {
  const size_t at = static_cast<size_t>(blockIdx.x) * kThreads + threadIdx.x;
  to[at] = from[at];
}

template <class Copy>
static double bestRate(const Copy& copy) {
  double best = 0;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    waitForDevice();
    const double start = stopwatch();
    for (int each = 0; each < kCopies; ++each) copy();
    waitForDevice();
    best = std::max(best, 2.0 * kBytes * kCopies / (stopwatch() - start));
  }
  return best;
}

int main() {
  double2* to = allocateOnDevice<double2>(kElements);
  double2* from = allocateOnDevice<double2>(kElements);
  const double byKernel = bestRate([&] { copyElements<<<kElements / kThreads, kThreads>>>(to, from); });
  const double byRuntime =
      bestRate([&] { check(cudaMemcpyAsync(to, from, kBytes, cudaMemcpyDeviceToDevice)); });
  std::printf("copy %.4e\n", std::max(byKernel, byRuntime));
}
