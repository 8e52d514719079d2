/* Prints, for each piece of work and each round, the seconds of one call with directives and by hand. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "sizes.h"

static double timed(work *run, int calls) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int call = 0; call < calls; call++) run(0);
  MPI_Barrier(MPI_COMM_WORLD);
  return (MPI_Wtime() - start) / calls;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    work *ours, *theirs;
    int calls;
  } all[] = {{"rows", xmp_rows, mpi_rows, 100},
             {"columns", xmp_columns, mpi_columns, 100},
             {"cube", xmp_cube, mpi_cube, 50},
             {"reflect_rows", xmp_reflect_rows, mpi_reflect_rows, 2000},
             {"reflect_columns", xmp_reflect_columns, mpi_reflect_columns, 2000},
             {"transposing", xmp_transposing, mpi_transposing, 3}};
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  xmp_set_up();
  mpi_set_up();
  for (size_t at = 0; at < sizeof all / sizeof *all; at++) {
    const double ours = all[at].ours(rank == 0), theirs = all[at].theirs(rank == 0);
    if (ours != theirs) {
      fprintf(stderr, "%s gives %g, but %g by hand\n", all[at].name, ours, theirs);
      return 1;
    }
    for (int round = 0; round < atoi(argv[1]); round++) {
      const double first = timed(all[at].ours, all[at].calls), second = timed(all[at].theirs, all[at].calls);
      if (rank == 0) printf("%s %g %g\n", all[at].name, first, second);
    }
  }
  return MPI_Finalize();
}
