// The program's own non-blocking calls, on data that stays on a device.
// RUN: xmpcc --no-cuda -Wall -Wextra -Werror %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %mpirun 1 %t 2>&1 | %diagnostics %s
#include <mpi.h>
#include <stdio.h>

#define N 64
static long grid[N][N], other[N][N];

static void fill(long value) {
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) grid[i][j] = value + i;
}

static void show(const char *title) {
  long sum = 0;
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) sum += grid[i][j];
  fprintf(stderr, "%s %ld\n", title, sum - N * N * (N - 1) / 2);
}

// Reads all of the grid's rows to the device, but none of the first column's elements.
static void look(void) {
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 1; j < N; j++) other[i][j] = grid[i][j] + 1;
}

int main(void) {
  MPI_Datatype column;
  MPI_Request requests[2];
  int done = 0;
  MPI_Type_vector(N, 1, N, MPI_LONG, &column);
  MPI_Type_commit(&column);
  fill(0);
  MPI_Irecv(grid, 1, column, 0, 0, MPI_COMM_WORLD, &requests[0]);
  look();
  MPI_Isend(&other[0][1], 1, column, 0, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
// CHECK: read meanwhile 64
  show("read meanwhile");

  MPI_Recv_init(grid, 1, column, 0, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Send_init(&other[0][1], 1, column, 0, 0, MPI_COMM_WORLD, &requests[1]);
  for (int round = 1; round <= 2; round++) {
    fill(round);
    MPI_Start(&requests[0]);
    look();
    MPI_Start(&requests[1]);
    for (done = 0; !done;) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
// CHECK: persistent 4160
// CHECK: persistent 8256
    show("persistent");
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);

  fill(0);
  look();
  MPI_Irecv(grid, 1, column, 0, 0, MPI_COMM_WORLD, &requests[0]);
// CHECK: requests.c:[[@LINE+1]]: warning: this loop runs without a device: it writes 'grid' around a buffer that MPI is still receiving into
#pragma xmp device loop
  for (int i = 0; i < N; i++) grid[i][5] += 10;
  MPI_Isend(&other[0][1], 1, column, 0, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
// CHECK: written meanwhile 704
  show("written meanwhile");

  fill(0);
  look();
  MPI_Iallreduce(other[2] + 1, grid[2], 3, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
// CHECK: reduced 3
  show("reduced");

  const MPI_Aint places[2] = {(MPI_Aint)&grid[3][0], (MPI_Aint)&other[9][1]};
  long pair[2] = {0, 0};
  MPI_Type_create_hindexed_block(2, 1, places, MPI_LONG, &column);
  MPI_Type_commit(&column);
  fill(100);
  look();
  MPI_Sendrecv(MPI_BOTTOM, 1, column, 0, 0, pair, 2, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
// CHECK: by address 103 110
  fprintf(stderr, "by address %ld %ld\n", pair[0], pair[1]);
  fill(200);
  look();
  MPI_Allgather(MPI_BOTTOM, 1, column, pair, 2, MPI_LONG, MPI_COMM_WORLD);
// CHECK: by address 203 210
  fprintf(stderr, "by address %ld %ld\n", pair[0], pair[1]);
  return 0;
}
