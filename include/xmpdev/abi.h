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

/* A variable and its declaration, for messages and the report. */
typedef struct {
  const char* name;
  xmp_rt_site site;
} xmp_rt_label;

typedef struct {
  const volatile void* data;
  xmp_rt_index bytes; /* Negative: a pointer into an object of unknown extent. */
  const xmp_rt_label* label;
} xmp_rt_memory;

/* The integers from `low` to `high`. One that reaches XMP_RT_FAR is unbounded. */
typedef struct {
  xmp_rt_index low, high;
} xmp_rt_range;

/* Idempotent. The runtime stops when the process exits. */
void xmp_rt_start(void);

/* ---- Mapping ---- */

/* A template, or a node array, which is a template with one element on each node. */
typedef struct xmp_rt_space xmp_rt_space;

/* An absent extent takes the nodes that remain. */
xmp_rt_space* xmp_rt_nodes(const xmp_rt_site* site, int rank, const xmp_rt_index* extents);
/* `bounds` holds the first and last index of each dimension. */
xmp_rt_space* xmp_rt_template(const xmp_rt_site* site, int rank, const xmp_rt_index* bounds);

typedef struct {
  enum { XMP_RT_WHOLE, XMP_RT_BLOCK, XMP_RT_CYCLIC, XMP_RT_GBLOCK } kind;
  xmp_rt_index width; /* Of a block or a cycle's turn, or how many `sizes` there are. May be absent. */
  const int* sizes;
} xmp_rt_format;
void xmp_rt_distribute(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                       const xmp_rt_space* nodes);
void xmp_rt_free_space(xmp_rt_space** space);

static __inline__ xmp_rt_index xmp_rt_min(xmp_rt_index a, xmp_rt_index b) { return a < b ? a : b; }
static __inline__ xmp_rt_index xmp_rt_max(xmp_rt_index a, xmp_rt_index b) { return a < b ? b : a; }

/* A node's indices of a cyclic dimension: of each `period` from `start`, the `width` after the first `phase`.
 */
typedef struct {
  xmp_rt_index start, period, phase, width;
} xmp_rt_cycle;

/* How many of the node's indices come before this one. An array stores an element under that number. */
static __inline__ xmp_rt_index xmp_rt_own(xmp_rt_cycle cycle, xmp_rt_index index) {
  const xmp_rt_index distance = xmp_rt_max(index - cycle.start, 0);
  return distance / cycle.period * cycle.width +
         xmp_rt_min(xmp_rt_max(distance % cycle.period - cycle.phase, 0), cycle.width);
}
/* Its inverse. */
static __inline__ xmp_rt_index xmp_rt_global(xmp_rt_cycle cycle, xmp_rt_index own) {
  return cycle.start + cycle.phase + own / cycle.width * cycle.period + own % cycle.width;
}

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
  xmp_rt_cycle cycles[XMP_RT_MAX_RANK];
  const xmp_rt_label* label;
} xmp_rt_array;

/* Makes the array, or, if another file or an earlier call has made it, checks that the two agree. */
void xmp_rt_align(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                  const xmp_rt_space* with, xmp_rt_index element_bytes, int rank,
                  const xmp_rt_alignment* axes);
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
  unsigned nested_axes;      /* Template dimensions over which nested loops spread the updates. */
  const xmp_rt_label* label; /* Null for a scalar. */
} xmp_rt_reduction;

/* Of one loop index: the values that this node runs, and those that some executing node does. */
typedef struct {
  xmp_rt_index first, last, lowest, highest;
  xmp_rt_cycle cycle; /* In a cyclic dimension, which of those from `first` to `last` it runs. */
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

/* The first value from `from` by `step` that a cycle holds, or one that is just past `to`. */
static __inline__ xmp_rt_index xmp_rt_next(xmp_rt_cycle cycle, xmp_rt_index from, xmp_rt_index to,
                                           xmp_rt_index step) {
  while (step > 0 ? from <= to : from >= to) {
    const xmp_rt_index own = step > 0 ? xmp_rt_own(cycle, from) : xmp_rt_own(cycle, from + 1) - 1;
    const xmp_rt_index nearest = own < 0 ? to - 1 : xmp_rt_global(cycle, own);
    if (nearest == from) return from;
    from += xmp_rt_trips(from, step > 0 ? nearest - 1 : nearest + 1, step) * step;
  }
  return step > 0 ? to + 1 : to - 1;
}

/* Returns whether this node runs the task. The end takes the address of that result. */
int xmp_rt_task_begin(const xmp_rt_site* site, const xmp_rt_reference* on);
void xmp_rt_task_end(const int* entered);

typedef struct {
  xmp_rt_index below, above;
  int periodic;
} xmp_rt_width;

/* Null `widths`: the whole shadow. If the host's uses of the array are `announced`, the shadows may still be
   on their way when this returns. */
void xmp_rt_reflect(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths, int orthogonal,
                    int announced);
/* Null `on`: the executing nodes. Null `from`: the first of them. */
void xmp_rt_reduce(const xmp_rt_site* site, const xmp_rt_reduction* reduction, const xmp_rt_reference* on);
void xmp_rt_bcast(const xmp_rt_site* site, xmp_rt_memory item, const xmp_rt_reference* from,
                  const xmp_rt_reference* on);
void xmp_rt_barrier(const xmp_rt_site* site, const xmp_rt_reference* on);

/* One side of a gmove: a distributed array, or else memory that every node has. */
typedef struct {
  const xmp_rt_array* array;
  const volatile void* data;
  const xmp_rt_label* label;
  int rank;
  struct {
    xmp_rt_index extent; /* Of memory. Negative if unknown. */
    int is_section;
    xmp_rt_index first, count, step; /* An absent count runs to the end. */
  } axes[XMP_RT_MAX_RANK];
} xmp_rt_section;
void xmp_rt_gmove(const xmp_rt_site* site, const xmp_rt_section* to, const xmp_rt_section* from,
                  xmp_rt_index element_bytes);

/* ---- Device loops ---- */

typedef enum {
  XMP_RT_READ,
  XMP_RT_WRITE,    /* Some of the bytes, perhaps. */
  XMP_RT_OVERWRITE /* All of them, for certain. */
} xmp_rt_use;

/* `runs` runs of bytes, the first from `begin` to `end` past an array's pointer, `stride` apart. */
typedef struct {
  int array;
  xmp_rt_use use;
  xmp_rt_index begin, end, runs, stride;
  int rank; /* How many of the leading subscripts are known. Each counts from its dimension's start. */
  xmp_rt_range subscripts[XMP_RT_MAX_RANK];
} xmp_rt_touch;

/* What some iterations may touch, and the grid of device threads that they can fill. */
typedef struct xmp_rt_survey {
  xmp_rt_touch* touches;
  int count;
  xmp_rt_index across, down;
  /* Bounds the integers that lie `stride` apart at these offsets from an array's pointer. */
  xmp_rt_range (*scan)(const struct xmp_rt_survey* survey, int array, xmp_rt_range offsets,
                       xmp_rt_index stride, xmp_rt_type type);
  const void* context;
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
  int grain; /* CPU workers are fastest on a multiple of this many iterations. */
} xmp_rt_kernel;

typedef enum { XMP_RT_UNSCHEDULED, XMP_RT_STATIC, XMP_RT_ADAPTIVE, XMP_RT_DYNAMIC } xmp_rt_schedule;

typedef struct {
  const xmp_rt_kernel* kernel;
  xmp_rt_index first, last, step; /* This node's iterations, in either direction. */
  const void* const* values;
  const xmp_rt_memory* arrays;
  const xmp_rt_reduction* reductions;
  int windows;              /* Inner indices that are divided among nodes. */
  const int* window_values; /* For each, which value is its window's first. The next value is its last. */
  int has_ratio;
  double ratio;
  int use_devices;
  xmp_rt_schedule schedule;
  xmp_rt_index chunk;
  const double* costs; /* Null, or one for each iteration, from the first to the last. */
} xmp_rt_launch;

/* Starts the devices and builds the kernel for them. Called before main. */
void xmp_rt_prepare(const xmp_rt_site* site, const xmp_rt_kernel* kernel);
/* Runs the iterations on this node's workers and adds their results to the reduction variables.
   A loop with no reduction may still be running on devices when this returns. */
void xmp_rt_run(const xmp_rt_site* site, const xmp_rt_launch* launch);
/* Room for the next launch's costs. */
double* xmp_rt_costs(xmp_rt_index iterations);
void xmp_rt_reset_weight(const xmp_rt_site* site, double weight);
/* Collective. This node's speed at the first node's longest loop, or 0 unless every node has run it. */
double xmp_rt_measured_speed(void);
/* Collective. Block sizes in proportion to the nodes' speeds. */
void xmp_rt_share_blocks(xmp_rt_index count, double speed, int* sizes);
/* For the report: a device loop that ran as host code since `started`, an xmp_rt_now(). */
double xmp_rt_now(void);
void xmp_rt_ran_in_order(const xmp_rt_site* site, xmp_rt_index iterations, double started);

/* ---- Host access to data that may be on a device ---- */

/* Zero as long as no data is on a device and nothing is under way, so that host code has nothing to announce.
 */
extern int xmp_rt_abroad;
#define XMP_RT_HOST(...) ((void)(xmp_rt_abroad && (__VA_ARGS__, 0)))

/* Interval arithmetic. The operators are C's, with < and > for the shifts, and these:
   '|' either operand, '~' from the left operand to the right, '=' the left if the right holds it, else
   anything. */
xmp_rt_range xmp_rt_operate(xmp_rt_range left, int op, xmp_rt_range right);
static __inline__ xmp_rt_range xmp_rt_between(xmp_rt_index low, xmp_rt_index high) {
  xmp_rt_range range;
  range.low = low;
  range.high = high;
  return range;
}
#define XMP_RT_JUST(value) xmp_rt_between(value, value)
#define XMP_RT_ANY xmp_rt_between(-XMP_RT_FAR, XMP_RT_FAR)

/* Host code is about to use the bytes at these offsets from an array's origin, an object's start or a
   pointer. Unbounded offsets from a pointer stand for what it points into, and for all that is not
   replicated. With unbounded offsets, an overwrite counts as a write. Addresses are integers, or compilers
   would warn that memory is read before it is set. */
void xmp_rt_host_array(const xmp_rt_array* array, xmp_rt_range offsets, xmp_rt_use use);
void xmp_rt_host_object(xmp_rt_index address, xmp_rt_index bytes, xmp_rt_range offsets, xmp_rt_use use);
void xmp_rt_host_pointer(xmp_rt_index address, xmp_rt_range offsets, xmp_rt_use use);
void xmp_rt_host_string(xmp_rt_index address);
/* It may use all of a block from malloc, which any thread has reported. */
void xmp_rt_host_block(xmp_rt_index address, xmp_rt_use use);
void xmp_rt_note_block(xmp_rt_index address);
/* It may use any data that is not replicated, or any at all. Both wait too. */
void xmp_rt_host_any(int write);
void xmp_rt_host_all(int write);
/* It reads a clock or meets other nodes, so loops and reflects must have ended. */
void xmp_rt_wait(void);
/* Stand in for free and realloc. */
void xmp_rt_free(void* pointer);
void* xmp_rt_realloc(void* pointer, unsigned long bytes);

/* What a function that runs device loops must bring back when it returns. Its caller says so before the call.
 */
enum { XMP_RT_RETURN_UNREPLICATED, XMP_RT_RETURN_NOTHING, XMP_RT_RETURN_ALL };
void xmp_rt_expect(int returned);

typedef struct {
  int returned, locals;
  xmp_rt_index outer_stack;
} xmp_rt_frame;
/* `frame` is the function's frame address. Here and below, the end takes the address of the result. */
xmp_rt_frame xmp_rt_function_begin(xmp_rt_index frame);
void xmp_rt_function_end(const xmp_rt_frame* frame);
/* The life of an array on the stack, which may stay on devices meanwhile. */
int xmp_rt_local_begin(xmp_rt_index address, xmp_rt_index bytes, const xmp_rt_label* label);
void xmp_rt_local_end(const int* depth);
/* A `longjmp` may have ended the lives that began below this frame address. */
void xmp_rt_landed(xmp_rt_index frame);
/* A cleanup function of the program's is about to run. */
void xmp_rt_before_cleanup(const int* unused);

/* Regions nest. */
int xmp_rt_replicate_begin(int count, const xmp_rt_memory* items);
void xmp_rt_replicate_end(const int* count);
/* Replicates the item until it is freed. */
void xmp_rt_allocate(xmp_rt_memory item);
void xmp_rt_sync_in(xmp_rt_memory item);
void xmp_rt_sync_out(xmp_rt_memory item);

#ifdef __cplusplus
}
#endif

#endif
