/* As an MPI programmer would write it: local arrays whose sizes follow from the number of ranks. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sizes.h"

static int rank, ranks, below, above, part, cube_part, big_part;
static double *u, *v, *x, *y, *a, *b, *by_rows, *by_columns, *packed, *edges;

/* Huge pages and staggered starts, as the runtime's arrays have. */
static double *zeros(long count) {
  static int made;
  const size_t page = 2 << 20, bytes = (count * sizeof(double) / page + 2) * page;
  char *memory = aligned_alloc(page, bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return (double *)((char *)memset(memory, 0, bytes) + made++ * 5 % 16 * 256);
}

void mpi_set_up(void) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  above = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  part = N / ranks, cube_part = DEPTH / ranks, big_part = BIG / ranks;
  u = zeros((part + 2) * N), v = zeros((part + 2) * N), x = zeros((part + 2) * N), y = zeros((part + 2) * N);
  a = zeros((DEPTH + 2) * (cube_part + 2) * DEPTH), b = zeros((DEPTH + 2) * (cube_part + 2) * DEPTH);
  by_rows = zeros(big_part * BIG), by_columns = zeros(big_part * BIG), packed = zeros(big_part * BIG);
  edges = zeros(4 * N);
  for (int i = 0; i < part; i++)
    for (int j = 0; j < N; j++) u[(i + 1) * N + j] = x[j * (part + 2) + i + 1] = start_value(rank * part + i, j);
  for (int i = 0; i < DEPTH; i++)
    for (int j = 0; j < cube_part; j++)
      for (int k = 0; k < DEPTH; k++)
        a[((i + 1) * (cube_part + 2) + j + 1) * DEPTH + k] = start_value(i + k, rank * cube_part + j);
  for (int i = 0; i < big_part; i++)
    for (int j = 0; j < BIG; j++) by_rows[i * BIG + j] = start_value(rank * big_part + i, j);
}

static int first(void) { return rank == 0 ? 2 : 1; }
static int last(int size) { return rank == ranks - 1 ? size - 1 : size; }

double mpi_rows(int wants_checksum) {
  double (*restrict from)[N] = (void *)u, (*restrict to)[N] = (void *)v;
  for (int i = first(), end = last(part); i <= end; i++)
    for (int j = 1; j < N - 1; j++) to[i][j] = 0.25 * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]);
  return wants_checksum ? to[6][7] + to[N / 2 - 1][9] : 0;
}

double mpi_columns(int wants_checksum) {
  double (*restrict from)[part + 2] = (void *)x, (*restrict to)[part + 2] = (void *)y;
  const int start = first(), end = last(part);
  for (int i = 1; i < N - 1; i++)
    for (int j = start; j <= end; j++) to[i][j] = 0.25 * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]);
  return wants_checksum ? to[5][8] + to[9][N / 2 - 1] : 0;
}

double mpi_cube(int wants_checksum) {
  double (*restrict p)[cube_part + 2][DEPTH] = (void *)a, (*restrict to)[cube_part + 2][DEPTH] = (void *)b;
  const int start = first(), end = last(cube_part);
  for (int i = 2; i < DEPTH; i++)
    for (int j = start; j <= end; j++)
      for (int k = 1; k < DEPTH - 1; k++)
        to[i][j][k] = p[i - 1][j][k] + p[i + 1][j][k] + p[i][j - 1][k] + p[i][j + 1][k] + p[i][j][k - 1] + p[i][j][k + 1];
  return wants_checksum ? to[6][8][9] : 0;
}

// The PMPI_ names reach the library without the wrappers that xmpcc links in.
static void exchange(double *low, double *high, double *from_below, double *from_above) {
  MPI_Request requests[4];
  PMPI_Irecv(from_below, N, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[0]);
  PMPI_Irecv(from_above, N, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[1]);
  PMPI_Isend(low, N, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[2]);
  PMPI_Isend(high, N, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[3]);
  PMPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

double mpi_reflect_rows(int wants_checksum) {
  exchange(u + N, u + part * N, u, u + (part + 1) * N);
  return wants_checksum ? u[(part + 1) * N + 7] : 0;
}

double mpi_reflect_columns(int wants_checksum) {
  double (*grid)[part + 2] = (void *)x, (*edge)[N] = (void *)edges;
  for (int i = 0; below != MPI_PROC_NULL && i < N; i++) edge[0][i] = grid[i][1];
  for (int i = 0; above != MPI_PROC_NULL && i < N; i++) edge[1][i] = grid[i][part];
  exchange(edge[0], edge[1], edge[2], edge[3]);
  for (int i = 0; below != MPI_PROC_NULL && i < N; i++) grid[i][0] = edge[2][i];
  for (int i = 0; above != MPI_PROC_NULL && i < N; i++) grid[i][part + 1] = edge[3][i];
  return wants_checksum ? grid[7][part + 1] : 0;
}

double mpi_transposing(int wants_checksum) {
  for (int peer = 0; peer < ranks; peer++)
    for (int i = 0; i < big_part; i++)
      memcpy(packed + (peer * big_part + i) * big_part, by_rows + i * BIG + peer * big_part, big_part * sizeof(double));
  PMPI_Alltoall(packed, big_part * big_part, MPI_DOUBLE, by_columns, big_part * big_part, MPI_DOUBLE, MPI_COMM_WORLD);
  return wants_checksum ? by_columns[(BIG - 1) * big_part + 7] + by_columns[3 * big_part + 5] : 0;
}
