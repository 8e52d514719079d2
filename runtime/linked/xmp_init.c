#include "abi/linked.h"
#include "xmp.h"

const int xmp_rt_calls_xmp_init = 1;

void xmp_init(MPI_Comm communicator) { xmp_rt_init(communicator); }
