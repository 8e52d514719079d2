#pragma once

#include <mpi.h>

/* The objects of ../linked are part of a program only if it calls them. Each defines one of these, which
   tells the runtime so before main starts. */
#ifdef __cplusplus
extern "C" {
#endif

extern const int xmp_rt_calls_init_thread __attribute__((__weak__));
extern const int xmp_rt_calls_xmp_init __attribute__((__weak__));
extern const int xmp_rt_calls_get_mpi_comm __attribute__((__weak__));

/* The runtime's halves of them. */
int xmp_rt_has_started(void);
void xmp_rt_init(MPI_Comm nodes);
MPI_Comm xmp_rt_task_communicator(void);

/* The addresses that one of the program's own requests uses. */
struct xmp_rt_buffer {
  long begin, end;
  int is_written;
};
/* With a null request, before the call: brings the buffer home. Then with the call's request. */
void xmp_rt_buffer_begin(struct xmp_rt_buffer buffer, MPI_Request request, int is_persistent);
/* A persistent request is about to start, or has done so under another handle. */
void xmp_rt_request_start(MPI_Request request, MPI_Request now);
void xmp_rt_buffer_end(MPI_Request request, int is_freed);
int xmp_rt_has_requests(void);

#ifdef __cplusplus
}
#endif
