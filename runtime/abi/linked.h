#pragma once

#include <mpi.h>

/* The objects of ../linked are part of a program only if it calls them. Each defines one of these, which
   tells the runtime so before main starts. */
#ifdef __cplusplus
extern "C" {
#endif

extern const int xmp_rt_calls_mpi __attribute__((__weak__));
extern const int xmp_rt_calls_init_thread __attribute__((__weak__));
extern const int xmp_rt_calls_xmp_init __attribute__((__weak__));
extern const int xmp_rt_calls_get_mpi_comm __attribute__((__weak__));

/* The runtime's halves of them. */
int xmp_rt_has_started(void);
void xmp_rt_init(MPI_Comm nodes);
MPI_Comm xmp_rt_task_communicator(void);

#ifdef __cplusplus
}
#endif
