// The host's part of examples/matmul.c, with the product repeated STEPS times.
#pragma once

#include <vector>

#include "device.cuh"

/// `multiply(c, a, b)` gets device matrices of `padded` by `padded`, in C order, with zeros beyond N.
template <class Multiply>
void timeProduct(size_t padded, const Multiply& multiply) {
  const size_t n = N, row = n * sizeof(double), pitch = padded * sizeof(double);
  std::vector<double> a(n * n), b(n * n), c(n * n);
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) {
      a[i * n + j] = (7 * i + j) % 11 - 4.5;
      b[i * n + j] = (3 * i + 5 * j) % 13 - 5.5;
    }
  waitForDevice();

  const double start = stopwatch();
  double* deviceA = allocateOnDevice<double>(padded * padded);
  double* deviceB = allocateOnDevice<double>(padded * padded);
  double* deviceC = allocateOnDevice<double>(padded * padded);
  check(cudaMemcpy2D(deviceA, pitch, a.data(), row, row, n, cudaMemcpyHostToDevice));
  check(cudaMemcpy2D(deviceB, pitch, b.data(), row, row, n, cudaMemcpyHostToDevice));
  for (int step = 0; step < STEPS; ++step) multiply(deviceC, deviceA, deviceB);
  waitForDevice();
  check(cudaMemcpy2D(c.data(), row, deviceC, pitch, row, n, cudaMemcpyDeviceToHost));

  double checksum = 0;
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) checksum += c[i * n + j] * (1 + (i + 2 * j) % 9);
  std::fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
  std::printf("checksum %.10e\n", checksum);
}
