/* What generated code calls. Not for programs: their header is xmp.h.
   It comes before the user's first line, so it includes no system header.
   Dimensions are in C order and nodes count from 0. Only the program's main thread may call. */
#ifndef XMPDEV_ABI_H
#define XMPDEV_ABI_H

#ifdef __cplusplus
extern "C" {
#endif

typedef long xmp_rt_index;

enum { XMP_RT_MAX_RANK = 7 };
#define XMP_RT_ABSENT (-0x7fffffffffffffffL - 1) /* A number that the directive leaves out. */
#define XMP_RT_FAR (1L << 60)                    /* Beyond any index or byte offset. */

typedef struct {
  const char* file;
  int line;
} xmp_rt_site;

/* Idempotent. The runtime stops when the process exits. */
void xmp_rt_start(void);

/* ---- Mapping ---- */

/* A template, or a node array, which is a template with one element on each node. */
typedef struct xmp_rt_space xmp_rt_space;

/* An absent extent takes the nodes that remain. */
xmp_rt_space* xmp_rt_nodes(const xmp_rt_site* site, int rank, const xmp_rt_index* extents);
/* `bounds` holds the first and last index of each dimension. */
xmp_rt_space* xmp_rt_template(const xmp_rt_site* site, int rank, const xmp_rt_index* bounds);
/* Bit d of `blocked` is set if dimension d is distributed. */
void xmp_rt_distribute(xmp_rt_space* target, unsigned blocked, const xmp_rt_space* nodes);
void xmp_rt_free_space(xmp_rt_space** space);

typedef struct {
  xmp_rt_index extent;
  int template_axis; /* -1: not aligned. */
  xmp_rt_index offset;
  int full_shadow;
  xmp_rt_index shadow_below, shadow_above;
} xmp_rt_alignment;

/* This node's part of a distributed array, shadows included, zeroed at first. */
typedef struct {
  void* data;
  void* origin; /* Where element [0]...[0] would be. */
  xmp_rt_index bytes;
  xmp_rt_index lower[XMP_RT_MAX_RANK], extent[XMP_RT_MAX_RANK];
} xmp_rt_array;

/* Makes the array, or, if another file or an earlier call has made it, checks that the two agree. */
void xmp_rt_align(const xmp_rt_site* site, xmp_rt_array** home, const xmp_rt_space* with,
                  xmp_rt_index element_bytes, int rank, const xmp_rt_alignment* axes);
void xmp_rt_free_array(xmp_rt_array** array);

/* ---- Work and communication ---- */

enum {
  XMP_RT_RANGE, /* From `first` to `last`, or for `count` indices, by `step`. */
  XMP_RT_OWN,   /* `*` */
  XMP_RT_INDEX  /* A loop's index plus `first`. */
};

typedef struct {
  int kind;
  xmp_rt_index first, last, count, step;
} xmp_rt_subscript;

typedef struct {
  const xmp_rt_space* space;
  xmp_rt_subscript subscripts[XMP_RT_MAX_RANK];
} xmp_rt_reference;

typedef enum {
#define XMP_REDUCTION(name, spelling, idempotent) XMP_RT_##name,
#include "reductions.def"
  XMP_RT_OPERATORS
} xmp_rt_operator;

typedef enum {
#define XMP_TYPE(name, type) XMP_RT_##name,
#include "types.def"
  XMP_RT_TYPES
} xmp_rt_type;

typedef struct {
  void* data;
  xmp_rt_index count;
  xmp_rt_type type;
  xmp_rt_operator op;
  unsigned nested_axes; /* Template dimensions over which nested loops spread the updates. */
} xmp_rt_reduction;

/* Of one loop index: the values that this node runs, and those that some executing node does. */
typedef struct {
  xmp_rt_index first, last, lowest, highest;
} xmp_rt_window;

/* Between the two, reduction variables hold this node's part. Arguments must live until the end. */
void xmp_rt_loop_begin(const xmp_rt_site* site, const xmp_rt_reference* on, int count,
                       const xmp_rt_reduction* reductions);
void xmp_rt_loop_end(void);
xmp_rt_window xmp_rt_loop_window(int axis);
void xmp_rt_unowned_iteration(const xmp_rt_site* site, xmp_rt_index index) __attribute__((__noreturn__));

/* The number of values from `from` by `step` that do not pass `to`. */
static __inline__ xmp_rt_index xmp_rt_trips(xmp_rt_index from, xmp_rt_index to, xmp_rt_index step) {
  return (step > 0 ? from > to : from < to) ? 0 : (to - from) / step + 1;
}

/* This node's first value of a loop from `from` to `to`. Stops the run if some value has no node. */
static __inline__ xmp_rt_index xmp_rt_first(const xmp_rt_site* site, xmp_rt_window window, xmp_rt_index from,
                                            xmp_rt_index to, xmp_rt_index step) {
  const xmp_rt_index last = from + (xmp_rt_trips(from, to, step) - 1) * step;
  if (last == from - step) return from;
  if (from < window.lowest || from > window.highest) xmp_rt_unowned_iteration(site, from);
  if (last < window.lowest || last > window.highest) xmp_rt_unowned_iteration(site, last);
  return from + xmp_rt_trips(from, step > 0 ? window.first - 1 : window.last + 1, step) * step;
}

static __inline__ xmp_rt_index xmp_rt_min(xmp_rt_index a, xmp_rt_index b) { return a < b ? a : b; }
static __inline__ xmp_rt_index xmp_rt_max(xmp_rt_index a, xmp_rt_index b) { return a < b ? b : a; }

/* Returns whether this node runs the task. The end takes the address of that result. */
int xmp_rt_task_begin(const xmp_rt_site* site, const xmp_rt_reference* on);
void xmp_rt_task_end(const int* entered);

typedef struct {
  xmp_rt_index below, above;
  int periodic;
} xmp_rt_width;

/* Null `widths`: the whole shadow. Null `on`: the executing nodes. Null `from`: the first of them. */
void xmp_rt_reflect(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths, int orthogonal);
void xmp_rt_reduce(const xmp_rt_site* site, const xmp_rt_reduction* reduction, const xmp_rt_reference* on);
void xmp_rt_bcast(const xmp_rt_site* site, void* data, xmp_rt_index bytes, const xmp_rt_reference* from,
                  const xmp_rt_reference* on);
void xmp_rt_barrier(const xmp_rt_site* site, const xmp_rt_reference* on);

/* ---- Device loops ---- */

/* `runs` runs of bytes, the first from `begin` to `end` past an array's pointer, `stride` apart. */
typedef struct {
  int array, written;
  xmp_rt_index begin, end, runs, stride;
} xmp_rt_touch;

/* What some iterations may touch, and the grid of device threads that they can fill. */
typedef struct {
  xmp_rt_touch* touches;
  int count;
  xmp_rt_index across, down;
} xmp_rt_survey;

/* Every form of a kernel takes the same arguments: its values, a pointer for each array, a pointer to
   partial results for each reduction, then the first index to run and the one to stop before. */
typedef void (*xmp_rt_cpu_function)(void* const* arguments);

typedef struct xmp_rt_kernel {
  const char* name;
  int values, arrays, reductions, touches;
  const int* value_bytes;
  void (*survey)(void* const* arguments, xmp_rt_survey* survey);
  xmp_rt_cpu_function cpu;
  /* If set, this kernel needs written arrays to overlap no other array, and that one does not. */
  const struct xmp_rt_kernel* overlapping;
  const char* opencl;      /* A program that holds `name`. Null: for CPU workers only. */
  const void* const* cuda; /* Null if nvcc did not compile it. */
  int group_threads;
} xmp_rt_kernel;

typedef struct {
  const volatile void* data;
  xmp_rt_index bytes; /* Negative: a pointer into an object of unknown extent. */
} xmp_rt_memory;

typedef struct {
  const xmp_rt_kernel* kernel;
  xmp_rt_index first, last, step; /* This node's iterations, in either direction. */
  const void* const* values;
  const xmp_rt_memory* arrays;
  const xmp_rt_reduction* reductions;
  int has_ratio;
  double ratio;
  int use_devices;
} xmp_rt_launch;

/* Starts the devices and builds the kernel for them. Called before main. */
void xmp_rt_prepare(const xmp_rt_site* site, const xmp_rt_kernel* kernel);
/* Runs the iterations on this node's workers and adds their results to the reduction variables. */
void xmp_rt_run(const xmp_rt_site* site, const xmp_rt_launch* launch);
/* For the report: a device loop that ran as host code since `started`, an xmp_rt_now(). */
double xmp_rt_now(void);
void xmp_rt_ran_in_order(const xmp_rt_site* site, xmp_rt_index iterations, double started);

/* ---- Host access to data that may be on a device ---- */

/* Host code is about to use this object, the replicated data that this pointer points into, or
   any data that is not replicated. */
void xmp_rt_host_object(const volatile void* data, xmp_rt_index bytes, int write);
void xmp_rt_host_pointer(const volatile void* pointer, int write);
void xmp_rt_host_any(int write);

/* What a function that runs device loops must bring back when it returns. */
enum { XMP_RT_RETURN_UNREPLICATED, XMP_RT_RETURN_NOTHING, XMP_RT_RETURN_ALL };
/* The caller says so before the call; xmp_rt_host_any resets it. The end takes the address of the result. */
void xmp_rt_expect(int returned);
int xmp_rt_function_begin(void);
void xmp_rt_function_end(const int* returned);

/* Regions nest. The end takes the address of the result. */
int xmp_rt_replicate_begin(int count, const xmp_rt_memory* items);
void xmp_rt_replicate_end(const int* count);
void xmp_rt_sync_in(xmp_rt_memory item);
void xmp_rt_sync_out(xmp_rt_memory item);

#ifdef __cplusplus
}
#endif

#endif
