/* A loop of OpenMP or OpenACC has two forms: its kernel, and the loop that the host compiler has built with
   OpenMP. Each time that it is reached, it is offered to the runtime, which says which form is to run. */
#ifndef XMPDEV_OFFER_H
#define XMPDEV_OFFER_H

#include "general.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma pack(push, 8)

enum {
  XMP_RT_OF_TEAM = 1,     /* All threads of a parallel region reach it. Otherwise it starts a region. */
  XMP_RT_HAS_BARRIER = 2, /* The team waits at its end. */
  XMP_RT_IS_AFFINE = 4,   /* Its kernel is, and so may be the faster form on a CPU. */
  XMP_RT_IS_TILED = 8,    /* Its kernel is sure to be that. */
  XMP_RT_IS_SERIAL = 16   /* Its `if` is false, so only the host's form may run. */
};

typedef struct {
  const xmp_rt_site* site;
  int* is_settled; /* A static 0 of the loop's, which the runtime sets if the host's form is always to run. */
  int traits;
  xmp_rt_index iterations;
  /* What each thread of a team has of its own, and the loop reads. With 0 bytes, the address is the value. */
  int count;
  const xmp_rt_variable* values;
} xmp_rt_offered;

typedef struct {
  const xmp_rt_site* site;
  int traits;
  int launches;    /* The calling thread is to try the kernel. */
  int is_open;     /* It is the runtime's current one. */
  int runs_here;   /* The host's form is to run. */
  int* called_off; /* The loop's `is_settled`, if it has a barrier and its team has failed to meet. */
  xmp_rt_index iterations;
  double started; /* When that form did, if the report is to have it. */
} xmp_rt_offer;

/* In a team, it returns on the other threads only once the first has launched, or has declined to. */
xmp_rt_offer xmp_rt_offer_begin(const xmp_rt_offered* loop);
/* For a thread that has launched nothing. Returns whether it is to run the host's form. */
int xmp_rt_offer_decline(xmp_rt_offer* offer);
void xmp_rt_offer_end(xmp_rt_offer* offer);

#pragma pack(pop)
#ifdef __cplusplus
}
#endif

#endif
