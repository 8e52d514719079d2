/* Appendix A.2: an MPI program calls XcalableMP on some of its ranks. self-checking; ranks: 2 5 */
#include <mpi.h>
#include <stdio.h>
#include <xmp.h>

long fill(int total, int part[]);

int main(int argc, char **argv) {
  int rank, size, part[5], good = 1, all;
  MPI_Comm others;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 1, -rank, &others);
  if (rank > 0) {
    const int total = 5 * (size - 1);
    xmp_init(others);
    good = fill(total, part) == total * (total - 1) / 2 + 190 && part[4] == 5 * (size - 1 - rank) + 4;
    xmp_finalize();
    MPI_Comm_free(&others);
  }
  MPI_Reduce(&good, &all, 1, MPI_INT, MPI_LAND, 0, MPI_COMM_WORLD);
  if (rank == 0) puts(all ? "ok" : "wrong");
  return MPI_Finalize();
}
