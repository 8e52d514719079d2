// examples/nbody.c in CUDA, with its arithmetic. A thread keeps one body in registers, and its block stages
// all the others through shared memory, a tile at a time.
#include <cmath>
#include <vector>

#include "device.cuh"

constexpr double kDt = 0.01;
constexpr double kSoftening = 1e-3;
constexpr int kTile = 128;
constexpr int kTiles = (N + kTile - 1) / kTile;
// The bodies that fill the last tile have no mass.
constexpr int kPadded = kTiles * kTile;

struct alignas(16) Body {
  double x, y, z, mass;
};

struct Velocity {
  double x, y, z;
};

__global__ void __launch_bounds__(kTile)
    advance(Body* __restrict__ moved, const Body* __restrict__ bodies, Velocity* __restrict__ velocities) {
  __shared__ Body tile[kTile];
  const int i = blockIdx.x * kTile + threadIdx.x;
  const Body self = bodies[i];
  double fx = 0, fy = 0, fz = 0;
  for (int first = 0; first < kPadded; first += kTile) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < kTile; ++j) {
      const Body other = tile[j];
      const double dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      const double r2 = dx * dx + dy * dy + dz * dz + kSoftening;
      const double pull = other.mass / (r2 * sqrt(r2));
      fx += pull * dx;
      fy += pull * dy;
      fz += pull * dz;
    }
    __syncthreads();
  }
  const Velocity v{velocities[i].x + kDt * fx, velocities[i].y + kDt * fy, velocities[i].z + kDt * fz};
  velocities[i] = v;
  moved[i] = {self.x + kDt * v.x, self.y + kDt * v.y, self.z + kDt * v.z, self.mass};
}

int main() {
  std::vector<Body> bodies(N);
  std::vector<Velocity> velocities(N);
  for (int i = 0; i < N; ++i)
    bodies[i] = {std::sin(0.7 * i), std::cos(1.3 * i), std::sin(2.9 * i), (1.0 + i % 5) / N};
  waitForDevice();

  const double start = stopwatch();
  Body* copies[] = {allocateOnDevice<Body>(kPadded), allocateOnDevice<Body>(kPadded)};
  Velocity* deviceVelocities = allocateOnDevice<Velocity>(kPadded);
  check(cudaMemcpy(copies[0], bodies.data(), N * sizeof(Body), cudaMemcpyHostToDevice));
  for (int step = 0; step < STEPS; ++step)
    advance<<<kTiles, kTile>>>(copies[(step + 1) % 2], copies[step % 2], deviceVelocities);
  waitForDevice();
  check(cudaMemcpy(bodies.data(), copies[STEPS % 2], N * sizeof(Body), cudaMemcpyDeviceToHost));
  check(cudaMemcpy(velocities.data(), deviceVelocities, N * sizeof(Velocity), cudaMemcpyDeviceToHost));

  double energy = 0, spread = 0;
  for (int i = 0; i < N; ++i) {
    const Body& p = bodies[i];
    const Velocity& v = velocities[i];
    energy += 0.5 * p.mass * (v.x * v.x + v.y * v.y + v.z * v.z);
    spread += (1 + i % 7) * (p.x * p.x + p.y * p.y + p.z * p.z);
  }
  std::fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
  std::printf("energy %.10e spread %.10e\n", energy, spread);
}
