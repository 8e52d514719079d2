// Commits the mistake that its argument names, or none. Prints the outcome of its last wait, and a result.
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int kThreads = 64;

__global__ void __launch_bounds__(kThreads) reverse(double* values, int shift, int barrierUpTo) {
  __shared__ double staged[kThreads];
  staged[threadIdx.x + shift / 2] = values[threadIdx.x + shift % 2];
  if (threadIdx.x < barrierUpTo) __syncthreads();
  values[threadIdx.x] = staged[kThreads - 1 - threadIdx.x];
}

#ifdef TOO_MUCH_SHARED
__global__ void hoard(double* values) {
  __shared__ double staged[(48 << 10) / sizeof(double) + 1];
  staged[threadIdx.x] = 1;
  __syncthreads();
  *values = staged[blockIdx.x];
}
#endif

static void tell(cudaError_t status) {
  if (status != cudaSuccess) std::puts(cudaGetErrorString(status));
}

int main(int, char** argv) {
  const std::string mistake = argv[1];
  if (mistake == "late") std::atexit([] { tell(cudaDeviceSynchronize()); });
  static double host[kThreads];
  for (int i = 0; i < kThreads; ++i) host[i] = i;
  double* device = nullptr;
  cudaStream_t stream = nullptr;
  if (mistake == "other-device") cudaSetDevice(1);
  tell(cudaMalloc(&device, mistake == "too-large" ? 11 << 20 : sizeof host));
  cudaSetDevice(0);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

  if (mistake == "half-pinned") cudaHostRegister(host, sizeof host / 2, 0);
  if (mistake != "no-upload") tell(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));
  if (mistake != "no-wait-for-upload") cudaDeviceSynchronize();
  if (mistake == "host-touches") std::printf("%g\n", *device);
  if (mistake == "freed") cudaFree(device);
  if (mistake == "unknown-call") cudaFreeArray(nullptr);

  const dim3 grid(1, mistake == "tall-grid" ? 65536 : 1);
  reverse<<<grid, mistake == "wide-block" ? 2 * kThreads : kThreads, 0, stream>>>(
      mistake == "host-memory" ? host : device, mistake == "overrun" ? 1 : mistake == "shared" ? 2 : 0,
      mistake == "no-barrier" ? 0 : mistake == "divergent" ? 5 : kThreads);
  tell(cudaGetLastError());
  if (mistake != "no-wait-for-kernel") tell(cudaStreamSynchronize(stream));
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  int right = 0;
  for (int i = 0; i < kThreads; ++i) right += host[i] == kThreads - 1 - i;
  std::puts(right == kThreads ? "right" : "wrong");
}
