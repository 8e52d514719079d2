/* A slice is the part of an affine kernel that some of its statements need. The runtime runs it on the host,
   to learn what the kernel's workers cannot tell. */
#ifndef XMPDEV_SLICE_H
#define XMPDEV_SLICE_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma pack(push, 8)

/* What a slice tells as it runs. */
typedef struct xmp_rt_observer {
  /* What follows belongs to another iteration of the nest's loop at this depth. The key is its index, with
     the sign that makes it ascend, or XMP_RT_FAR once that loop has ended. Unless `cyclic_axis` is negative,
     the index counts the node's own in that dimension. */
  void (*enter)(struct xmp_rt_observer* self, int depth, xmp_rt_index key, int sign, int cyclic_axis);
  /* The kernel would load or store so many bytes at this offset from an array's pointer. The slice ends
     unless it returns 0. */
  int (*use)(struct xmp_rt_observer* self, int array, xmp_rt_index offset, int bytes, int is_store);
} xmp_rt_observer;

/* Which elements of one array a slice has stored to: a byte for each of `count`, from offset `low` on. */
typedef struct xmp_rt_marks {
  xmp_rt_index low;
  unsigned long count;
  int bytes;
  unsigned char* at;
  /* Is told of a store that is outside those, has another size, or finds its element marked. */
  void (*missed)(struct xmp_rt_marks* self, xmp_rt_index offset, int bytes);
} xmp_rt_marks;

static inline void xmp_rt_mark(xmp_rt_marks* marks, xmp_rt_index offset, int bytes) {
  const unsigned long place = (unsigned long)(offset - marks->low) / (unsigned long)bytes;
  if (place < marks->count && bytes == marks->bytes && marks->at[place] == 0) {
    marks->at[place] = 1;
  } else {
    marks->missed(marks, offset, bytes);
  }
}

enum {
  XMP_RT_NO_SLICE, /* Ends a list. */
  XMP_RT_SCATTERS, /* Runs before the kernel, and tells of the stores in which iterations may meet. */
  /* These run after it, and make a reduction's updates again, in its partial result. */
  XMP_RT_UNORDERED, /* Their order matters if a term is a NaN. */
  XMP_RT_MISSES,    /* They may miss the section that is reduced. */
  /* These are in no list, and run before the kernel if a launch needs them. */
  XMP_RT_DOUBTS, /* Tells of all uses of the arrays in which the data decide whether iterations meet. */
  XMP_RT_PIVOTS, /* Tells of the stores that change a value, in arrays of which all iterations read a part. */
  XMP_RT_EXTENTS /* Tells of all uses of the pointers whose subscripts may have no known bounds. */
};

/* Whether a slice reads an argument, and whether it tells of its uses. */
enum { XMP_RT_IS_READ = 1, XMP_RT_IS_TOLD = 2 };

typedef struct xmp_rt_slice {
  int purpose;
  int reduction;
  int flag; /* Of XMP_RT_UNORDERED: the reduction that the kernel makes 1 if it has met such a term. */
  /* It takes the kernel's arguments. Null if the kernel overwrites what it would read. */
  void (*run)(void* const* arguments, xmp_rt_observer* observer);
  /* A digit for each value and then for each array: a sum of XMP_RT_IS_READ and XMP_RT_IS_TOLD. */
  const char* uses;
  /* Of XMP_RT_SCATTERS: as `run`, but far quicker, since it only marks the stores. `marks` are by array. */
  void (*mark)(void* const* arguments, xmp_rt_marks* const* marks);
} xmp_rt_slice;

/* A general kernel has no slice, so an iteration that meets such a term fails with this, as in general.h. */
enum { XMP_RT_MET_NAN = -5 };

/* As xmp_rt_run_if_held if the kernel `has_tests`, and else as xmp_rt_run, unless two iterations would store
   to one element. Then it is as xmp_rt_fall_back. */
int xmp_rt_run_sliced(const xmp_rt_site* site, const xmp_rt_launch* launch, const xmp_rt_slice* slices,
                      int has_tests);
/* On all of a loop's nodes, before its launch: this reduction has a slice of XMP_RT_UNORDERED. Returns 1. */
int xmp_rt_loop_needs_order(int reduction);

#pragma pack(pop)
#ifdef __cplusplus
}
#endif

#endif
