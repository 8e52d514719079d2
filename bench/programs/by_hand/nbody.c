/* examples/nbody.c with MPI + OpenMP. A group of bodies stays in registers while all the others stream past. */
#include <math.h>
#include "slab.h"

#define DT 0.01
#define SOFTENING 1e-3
#define GROUP 16

/* A rank's last group may reach past its slab. */
static _Alignas(64) double px[N + GROUP], py[N + GROUP], pz[N + GROUP], mass[N], vx[N], vy[N], vz[N];

static void accelerate(int first, int count) {
  double fx[GROUP] = {0}, fy[GROUP] = {0}, fz[GROUP] = {0};
  for (int j = 0; j < N; j++)
#pragma omp simd
    for (int lane = 0; lane < GROUP; lane++) {
      const double dx = px[j] - px[first + lane], dy = py[j] - py[first + lane], dz = pz[j] - pz[first + lane];
      const double r2 = dx * dx + dy * dy + dz * dz + SOFTENING, pull = mass[j] / (r2 * sqrt(r2));
      fx[lane] += pull * dx;
      fy[lane] += pull * dy;
      fz[lane] += pull * dz;
    }
  for (int lane = 0; lane < count; lane++) {
    vx[first + lane] += DT * fx[lane];
    vy[first + lane] += DT * fy[lane];
    vz[first + lane] += DT * fz[lane];
  }
}

int main(void) {
  const struct slab s = join(N);
  int counts[s.ranks], firsts[s.ranks];
  MPI_Allgather(&s.begin, 1, MPI_INT, firsts, 1, MPI_INT, MPI_COMM_WORLD);
  MPI_Allgather(&(int){s.end - s.begin}, 1, MPI_INT, counts, 1, MPI_INT, MPI_COMM_WORLD);
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    px[i] = sin(0.7 * i);
    py[i] = cos(1.3 * i);
    pz[i] = sin(2.9 * i);
    mass[i] = (1.0 + i % 5) / N;
  }

  const double start = stopwatch();
  for (int step = 0; step < STEPS; step++) {
#pragma omp parallel
    {
#pragma omp for schedule(guided)
      for (int i = s.begin; i < s.end; i += GROUP) accelerate(i, least(GROUP, s.end - i));
#pragma omp for simd
      for (int i = s.begin; i < s.end; i++) {
        px[i] += DT * vx[i];
        py[i] += DT * vy[i];
        pz[i] += DT * vz[i];
      }
    }
    double *positions[] = {px, py, pz};
    for (int axis = 0; axis < 3; axis++)
      MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, positions[axis], counts, firsts, MPI_DOUBLE, MPI_COMM_WORLD);
  }

  double energy = 0.0, spread = 0.0;
  for (int i = s.begin; i < s.end; i++) {
    energy += 0.5 * mass[i] * (vx[i] * vx[i] + vy[i] * vy[i] + vz[i] * vz[i]);
    spread += (1 + i % 7) * (px[i] * px[i] + py[i] * py[i] + pz[i] * pz[i]);
  }
  energy = sum_over_ranks(energy);
  spread = sum_over_ranks(spread);
  if (s.rank == 0) {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("energy %.10e spread %.10e\n", energy, spread);
  }
  return MPI_Finalize();
}
