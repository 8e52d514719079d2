#include "abi/linked.h"
#include "xmp.h"

const int xmp_rt_calls_get_mpi_comm = 1;

MPI_Comm xmp_get_mpi_comm(void) { return xmp_rt_task_communicator(); }
