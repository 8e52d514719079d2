/* Appendix A.1: an XcalableMP program calls MPI. self-checking; ranks: 1 4 */
#include "check.h"

#pragma xmp nodes p[*]

int main(int argc, char **argv) {
  int rank, size, provided, finalized;
  xmp_init_mpi(&argc, &argv);
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_size(xmp_get_mpi_comm(), &size);
  CHECK(size == xmp_num_nodes() && provided >= MPI_THREAD_SERIALIZED);
#pragma xmp task on p[size / 2:]
  {
    /* Only some of the nodes ask. */
    if (xmpc_node_num() == 0) MPI_Comm_rank(xmp_get_mpi_comm(), &rank);
    MPI_Allreduce((int[]){1}, &rank, 1, MPI_INT, MPI_SUM, xmp_get_mpi_comm());
    CHECK(rank == size - size / 2);
  }
  xmp_finalize_mpi();
  passed();
  MPI_Finalize();
  MPI_Finalized(&finalized);
  return !finalized;
}
