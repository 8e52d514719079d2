/* As in mpi_lifetime.c. The level that the program will ask for is unknown when the runtime starts MPI, so it takes the highest. */
#include "abi/linked.h"

const int xmp_rt_calls_init_thread = 1;

int __real_MPI_Init_thread(int* argc, char*** argv, int required, int* provided);

int __wrap_MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  int is_up = 0;
  MPI_Initialized(&is_up);
  return is_up ? MPI_Query_thread(provided) : __real_MPI_Init_thread(argc, argv, required, provided);
}
