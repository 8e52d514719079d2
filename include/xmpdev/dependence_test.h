/* A kernel's accesses whose addresses are linear in its loops' counters. Once a launch has given the strides,
   the bounds and the pointers their values, the runtime looks for two iterations that meet in them. */
#ifndef XMPDEV_DEPENDENCE_TEST_H
#define XMPDEV_DEPENDENCE_TEST_H

#include "slice.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma pack(push, 8)

enum { XMP_RT_DOMAIN_COUNTERS = 8 };

/* A factor times one of the launch's numbers, and times a counter unless that is 0. */
typedef struct {
  int counter, number;
  xmp_rt_index factor;
} xmp_rt_term;

/* The values of the counters, from 1 to `counters`, for which none of these sums is negative. The first
   `levels` counters are those of the nest's loops, outermost first. */
typedef struct {
  int first_sum, end_sum, counters, levels;
} xmp_rt_domain;

/* The traits of an access. */
enum {
  XMP_RT_IS_STORE = 1,
  XMP_RT_IS_ATOMIC = 2,       /* It may meet others that are. */
  XMP_RT_IS_GUARDED = 4,      /* The data decide at which points of its domain it is made. */
  XMP_RT_MAY_KEEP = 8,        /* It may store the value that is there, as happens to a pivot's row. */
  XMP_RT_IS_SETTLED = 16,     /* A proof or another test keeps it from the others of its array. */
  XMP_RT_GATHERS = 32,        /* A counter stands for a subscript from data. */
  XMP_RT_IS_DISTRIBUTED = 64, /* Its array is. */
  XMP_RT_IS_READ_ONCE = 128,  /* The kernel keeps its value, as of a bound or a scalar behind a reference. */
  XMP_RT_IS_DOUBTED = 256,    /* The slice of doubts tells of its array. */
  XMP_RT_HAS_PIVOTS = 512     /* The slice of pivots does. */
};

typedef struct {
  int domain;
  int pointer;       /* A number. */
  int offset, bytes; /* Sums. */
  int array;
  int value; /* Unless 0, it stores what all others with this number do, in every iteration. */
  int traits;
  const char* name;
} xmp_rt_linear_access;

typedef struct xmp_rt_dependence_test {
  /* Sets the numbers, given an affine kernel's xmp_rt_launch or a general kernel's words. Returns whether any
     has changed. */
  int (*read)(const void* arguments, xmp_rt_index* numbers);
  const xmp_rt_term* terms;
  const int* sums; /* Where each starts among the terms, and where the last ends. */
  const xmp_rt_domain* domains;
  const xmp_rt_linear_access* accesses;
  int number_count, domain_count, access_count;
  unsigned independent;                /* A mask of the levels whose iterations must not meet. */
  const xmp_rt_slice *doubts, *pivots; /* Either may be null. */
  void* state;                         /* The runtime's. */
} xmp_rt_dependence_test;

/* How a launch is to run. */
enum {
  XMP_RT_MAY_WAIT = 1,        /* As by xmp_rt_run_later. */
  XMP_RT_IF_HELD = 2,         /* As by xmp_rt_run_if_held. */
  XMP_RT_IS_DIVIDED = 4,      /* Among nodes. */
  XMP_RT_NODES_MUST_AGREE = 8 /* One of them cannot fall back alone. */
};
/* As xmp_rt_run, or as xmp_rt_run_sliced if there are `slices`, unless two iterations would meet. Then it is
   as xmp_rt_fall_back. */
int xmp_rt_run_if_independent(const xmp_rt_site* site, const xmp_rt_launch* launch,
                              xmp_rt_dependence_test* test, const xmp_rt_slice* slices, int how);
/* Takes the place of xmp_rt_candidates_end after a launch that has not run. */
void xmp_rt_candidates_drop(xmp_rt_candidates* candidates);

/* For `read`. */
static __inline__ int xmp_rt_set_number(xmp_rt_index* number, unsigned long value) {
  const int differs = *number != (xmp_rt_index)value;
  *number = (xmp_rt_index)value;
  return differs;
}

#pragma pack(pop)
#ifdef __cplusplus
}
#endif

#endif
