/* xmpcc links the program's calls of these MPI routines to the functions below, since the runtime may have started
   MPI before main, and needs it until the process exits. */
#include "abi/linked.h"

/* A program without directives does not load the runtime. */
#pragma weak xmp_rt_has_started

const int xmp_rt_calls_mpi = 1;

int __real_MPI_Init(int* argc, char*** argv);
int __real_MPI_Finalize(void);
int __real_MPI_Finalized(int* flag);

static int is_finalized;

static int runtime_has_mpi(void) { return xmp_rt_has_started && xmp_rt_has_started(); }

int __wrap_MPI_Init(int* argc, char*** argv) { return runtime_has_mpi() ? MPI_SUCCESS : __real_MPI_Init(argc, argv); }

int __wrap_MPI_Finalize(void) {
  is_finalized = 1;
  return runtime_has_mpi() ? MPI_SUCCESS : __real_MPI_Finalize();
}

int __wrap_MPI_Finalized(int* flag) {
  *flag = is_finalized;
  return is_finalized ? MPI_SUCCESS : __real_MPI_Finalized(flag);
}
