/* What generated code calls. Not for programs: their header is xmp.h.
   It comes before the user's first line, so it includes no system header.
   Dimensions are in C order and nodes count from 0. Unless a comment says otherwise, only the program's main
   thread may call. */
#ifndef XMPDEV_ABI_H
#define XMPDEV_ABI_H

#ifdef __cplusplus
extern "C" {
#endif

/* The runtime's layouts hold whatever -fpack-struct= and -fshort-enums say. */
#pragma pack(push, 8)
#ifdef _XCALABLEMP
#define XMP_RT_ENUM enum __attribute__((__mode__(__SI__)))
#else
#define XMP_RT_ENUM enum
#endif

typedef long xmp_rt_index;

enum { XMP_RT_MAX_RANK = 7 };
#define XMP_RT_ABSENT (-0x7fffffffffffffffL - 1) /* A number that the directive leaves out. */
#define XMP_RT_FAR (1L << 60)                    /* Beyond any index or byte offset. */
#define XMP_RT_RESULT_ALIGNMENT 16 /* Of each reduction among the results of a thread or a group. */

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
  int is_borrowed; /* The program may free it without telling the runtime. */
} xmp_rt_memory;

/* The integers from `low` to `high`. One that reaches XMP_RT_FAR is unbounded. */
typedef struct {
  xmp_rt_index low, high;
} xmp_rt_range;

/* Starts the runtime, which stops when the process exits, and runs a file's declarative directives. In a
   program that calls xmp_init, both wait for that. `declarations` may be null. Returns 0. */
int xmp_rt_at_start(void (*declarations)(void));
/* Whether a loop may use devices before its file's constructors have run, which tell CUDA of its kernels. */
int xmp_rt_runs_unregistered(void);

/* Precedes a call of one of xmp.h's collective routines, so that its errors can name their line. */
void xmp_rt_calling(const char* file, int line);

/* ---- Mapping ---- */

/* A template, or a node array, which is a template with one element on each node. */
typedef struct xmp_rt_space xmp_rt_space;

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
  const xmp_rt_space* space; /* Null: the executing nodes. */
  xmp_rt_subscript subscripts[XMP_RT_MAX_RANK];
} xmp_rt_reference;

/* Absent extents take the nodes that remain. Null `from`: all nodes. */
xmp_rt_space* xmp_rt_nodes(const xmp_rt_site* site, int rank, const xmp_rt_index* extents,
                           const xmp_rt_reference* from);
/* `bounds` holds the first and last index of each dimension. Null: they are fixed later. */
xmp_rt_space* xmp_rt_template(const xmp_rt_site* site, int rank, const xmp_rt_index* bounds);

enum { XMP_RT_WHOLE, XMP_RT_BLOCK, XMP_RT_CYCLIC, XMP_RT_GBLOCK };

typedef struct {
  int kind;
  xmp_rt_index width; /* Of a block or a cycle's turn, or how many `sizes` there are. May be absent. */
  const int* sizes;   /* Null: they are fixed later. */
} xmp_rt_format;
void xmp_rt_distribute(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                       const xmp_rt_space* nodes);
/* Either list may be null. */
void xmp_rt_template_fix(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                         const xmp_rt_index* bounds);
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
/* The same for an index that the node owns. `width` is the cycle's, and is often a constant. */
static __inline__ xmp_rt_index xmp_rt_slot(const xmp_rt_cycle* cycle, xmp_rt_index width,
                                           xmp_rt_index index) {
  return (index - cycle->start) / cycle->period * width + (index - cycle->start) % width;
}
/* The inverse of both. */
static __inline__ xmp_rt_index xmp_rt_global(xmp_rt_cycle cycle, xmp_rt_index own) {
  return cycle.start + cycle.phase + own / cycle.width * cycle.period + own % cycle.width;
}

typedef struct {
  xmp_rt_index extent; /* A pointer's first is absent. */
  int template_axis;   /* -1: not aligned. */
  xmp_rt_index offset;
  int full_shadow;
  xmp_rt_index shadow_below, shadow_above;
} xmp_rt_alignment;

/* This node's part of a distributed array, shadows included, zeroed at first. */
typedef struct {
  void* data;
  void* origin;         /* Where element [0]...[0] would be. */
  xmp_rt_index skipped; /* The bytes from there to `data`. */
  xmp_rt_index bytes;
  xmp_rt_index lower[XMP_RT_MAX_RANK], extent[XMP_RT_MAX_RANK];
  xmp_rt_index held[XMP_RT_MAX_RANK];  /* As `extent`, which is 1 where this is 0. */
  xmp_rt_index whole[XMP_RT_MAX_RANK]; /* The extents of all of it. */
  xmp_rt_cycle cycles[XMP_RT_MAX_RANK];
  const xmp_rt_label* label;
} xmp_rt_array;

/* Makes the array, or, if another file or an earlier call has made it, checks that the two agree. */
void xmp_rt_align(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                  const xmp_rt_space* with, xmp_rt_index element_bytes, int rank,
                  const xmp_rt_alignment* axes);
void xmp_rt_not_aligned(const xmp_rt_label* label) __attribute__((__noreturn__));
/* A constructor has called a function that uses an array whose directives wait for constructors. */
void xmp_rt_used_early(const xmp_rt_site* site, const xmp_rt_label* label) __attribute__((__noreturn__));
/* For a file-scope array that a function aligns. */
static __inline__ xmp_rt_array* xmp_rt_aligned(const xmp_rt_label* label, xmp_rt_array* array) {
  if (!array) xmp_rt_not_aligned(label);
  return array;
}
/* Makes a view: an array without memory, which tells how to subscript whatever an aligned pointer points to.
 */
void xmp_rt_align_pointer(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                          const xmp_rt_space* with, xmp_rt_index element_bytes, int rank,
                          const xmp_rt_alignment* axes);
/* The array that a view sees at an address. Both stop the run if that memory is mapped in another way. */
xmp_rt_array* xmp_rt_bind(const xmp_rt_site* site, xmp_rt_array* view, xmp_rt_index address);
void xmp_rt_check_argument(const xmp_rt_site* site, const xmp_rt_array* view, xmp_rt_index address);
void xmp_rt_free_array(xmp_rt_array** array);

/* XMP_RT_TO_LEND: a loop takes an address, and uses it in ways that cannot be followed. */
enum { XMP_RT_TO_ADDRESS, XMP_RT_TO_READ, XMP_RT_TO_UPDATE, XMP_RT_TO_LEND };
/* Where a node stores an index of a distributed dimension: under that index if it has the element or a plain
   shadow of it, and else in the shadow past the array's other end. Unless only an address is wanted, the run
   stops if neither holds it. `address` is as for xmp_rt_bind, or 0. Any thread may call these three. */
xmp_rt_index xmp_rt_held_elsewhere(const char* file, int line, const xmp_rt_array* array,
                                   xmp_rt_index address, int axis, int purpose, xmp_rt_index index)
    __attribute__((__pure__, __cold__));
static __inline__ __attribute__((__always_inline__)) xmp_rt_index xmp_rt_held(const char* file, int line,
                                                                              const xmp_rt_array* array,
                                                                              xmp_rt_index address, int axis,
                                                                              int purpose,
                                                                              xmp_rt_index index) {
  return (unsigned long)index - (unsigned long)array->lower[axis] < (unsigned long)array->held[axis]
             ? index
             : xmp_rt_held_elsewhere(file, line, array, address, axis, purpose, index);
}
/* The same for a cyclic dimension. */
static __inline__ xmp_rt_index xmp_rt_held_slot(const char* file, int line, const xmp_rt_array* array,
                                                xmp_rt_index address, int axis, int purpose,
                                                xmp_rt_index index) {
  const xmp_rt_cycle* cycle = &array->cycles[axis];
  const xmp_rt_index place = (index - cycle->start) % cycle->period - cycle->phase;
  const xmp_rt_index slot = (index - cycle->start) / cycle->period * cycle->width + place;
  return place >= 0 && place < cycle->width && slot >= array->lower[axis] &&
                 slot < array->lower[axis] + array->held[axis]
             ? slot
             : xmp_rt_held_elsewhere(file, line, array, address, axis, purpose, index);
}
/* A device loop has used an element that this node does not hold, or an `offset` from the iteration's own
   that is wider than the shadow. */
void xmp_rt_strayed(const xmp_rt_site* site, const xmp_rt_label* label, int is_offset)
    __attribute__((__noreturn__));
/* A device loop is about to read the periodic shadows of a dimension in place of the elements at its other
   end. The loop's nodes fill them, unless a periodic reflect has. If they cannot, this is as
   xmp_rt_fall_back. */
int xmp_rt_will_wrap(const xmp_rt_site* site, xmp_rt_array* array, int axis);
/* A dimension's extent if those shadows have ever been filled, and otherwise 0. */
xmp_rt_index xmp_rt_filled_period(xmp_rt_array* array, int axis);

/* What `xmp_desc_of` gives. A view also stands for the array at the last `address` that was not 0. */
void* xmp_rt_describe_space(xmp_rt_space* space);
/* `type` is an xmp_rt_type, or XMP_RT_TYPES if the elements are no numbers. */
void* xmp_rt_describe_array(xmp_rt_array* array, xmp_rt_index address, int type);
/* For an array that is not distributed. The descriptor serves one call of an array procedure. */
void* xmp_rt_describe_ordinary(const xmp_rt_label* label, xmp_rt_index address, xmp_rt_index element_bytes,
                               int type, int rank, const xmp_rt_index* extents);
/* Returns the descriptor of an array, after checking that a section takes all of one dimension. */
void* xmp_rt_whole(const char* file, int line, void* array, int axis, xmp_rt_index first, xmp_rt_index count,
                   xmp_rt_index step);

/* ---- Work and communication ---- */

typedef XMP_RT_ENUM{
#define XMP_REDUCTION(name, spelling, idempotent) XMP_RT_##name,
#include "reductions.def"
    XMP_RT_OPERATORS} xmp_rt_operator;

typedef XMP_RT_ENUM{
#define XMP_TYPE(name, type) XMP_RT_##name,
#include "types.def"
    XMP_RT_TYPES} xmp_rt_type;

typedef struct {
  void* data;
  xmp_rt_index count;
  xmp_rt_type type;
} xmp_rt_values;

/* What goes with the winner of a `max` or `min`. Each holds the same number of values for each element
   reduced. Of equal elements, the one whose locations are least, in their order, wins, or the one whose are
   greatest. */
typedef struct {
  int prefers_greatest, count;
  const xmp_rt_values* list;
} xmp_rt_locations;

typedef struct {
  void* data;
  xmp_rt_index count;
  xmp_rt_type type;
  xmp_rt_operator op;
  unsigned nested_axes;              /* Template dimensions over which nested loops spread the updates. */
  const xmp_rt_label* label;         /* Null for a scalar. */
  const xmp_rt_locations* locations; /* May be null. */
} xmp_rt_reduction;

/* Of one loop index: the values that this node runs, and those that some executing node does. */
typedef struct {
  xmp_rt_index first, last, lowest, highest;
  xmp_rt_cycle cycle;    /* In a cyclic dimension, which of those from `first` to `last` it runs. */
  xmp_rt_index from, to; /* In a reshaped dimension, the bounds that replace the loop's own. */
} xmp_rt_window;

/* Between the first two, reduction variables hold this node's part, and `reductions` must live. Null `on`:
   tasks in the body divide the iterations. Any thread may run a loop without reductions. The third takes the
   address of the first's result, and drops a loop that an exception has left. */
int xmp_rt_loop_begin(const xmp_rt_site* site, const xmp_rt_reference* on, int count,
                      const xmp_rt_reduction* reductions);
void xmp_rt_loop_end(void);
void xmp_rt_loop_leave(const int* depth);
xmp_rt_window xmp_rt_loop_window(int axis);
/* Collective. Whether something holds on all of the loop's nodes. If not, this is as xmp_rt_fall_back. */
int xmp_rt_loop_agrees(int holds);
/* The iterations may assign a value to this reduction that its operator would not give. Such a value then
   wins. Returns 1. */
int xmp_rt_loop_may_assign(int reduction);

/* Memory that a loop's iterations write before they read it. */
typedef struct {
  xmp_rt_index address, bytes; /* Negative: unknown. */
  const xmp_rt_label* label;
  xmp_rt_index stride; /* Each element of this size holds pointers at these offsets. */
  int pointer_count;
  const xmp_rt_index* pointers;
} xmp_rt_scratch;
/* For a loop that runs as host code: at its end, each byte of its scratch gets the value that the last
   iteration to write it gave it, on whichever node. The second starts an iteration, whose `count` numbers
   order it among the others. */
void xmp_rt_loop_follow(int count);
void xmp_rt_loop_iteration(const xmp_rt_index* numbers);
/* Before the iterations, for a variable. `is_noted`: each write that the compiler sees is told of. */
void xmp_rt_loop_watch(const xmp_rt_scratch* variable, int is_noted);
/* After them, for what has been written through a pointer. */
void xmp_rt_loop_share(const xmp_rt_scratch* pointee);
/* Tells of a write through the pointer `base`, or, if that is 0, of one that may leave a watched variable
   unchanged. Any thread may call it at any time. */
void xmp_rt_loop_wrote(xmp_rt_index address, xmp_rt_index bytes, xmp_rt_index base);
/* Before main, in a file that shares memory of unknown size. */
void xmp_rt_need_blocks(void);

enum { XMP_RT_EXPAND, XMP_RT_MARGIN, XMP_RT_PEEL_AND_WAIT };

typedef struct {
  int axis;
  xmp_rt_index from, to, step, below, above;
  int unbound;
} xmp_rt_widening;

/* Makes the loop's iterations a series of boxes. The second moves the windows to the next box, if there is
 * one. */
void xmp_rt_loop_reshape(int kind, int count, const xmp_rt_widening* axes, xmp_rt_index async);
int xmp_rt_loop_next(void);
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
int xmp_rt_task_begin(const xmp_rt_site* site, const xmp_rt_reference* on, int nocomm);
void xmp_rt_task_end(const int* entered);

typedef struct {
  xmp_rt_index below, above;
  int periodic;
} xmp_rt_width;

/* Here and below, `async` is an identifier for xmp_rt_wait_async, or absent.
   Null `widths`: the whole shadow. If host code `acquires` what it uses of the array, the shadows may still
   be on their way when this returns. */
void xmp_rt_reflect(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths, int orthogonal,
                    int acquires, xmp_rt_index async);
void xmp_rt_reduce_shadow(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths,
                          int orthogonal, xmp_rt_type type, xmp_rt_index async);
/* Null `on`: the executing nodes. Null `from`: the first of them. */
void xmp_rt_reduce(const xmp_rt_site* site, const xmp_rt_reduction* reduction, const xmp_rt_reference* on,
                   xmp_rt_index async);
void xmp_rt_bcast(const xmp_rt_site* site, xmp_rt_memory item, const xmp_rt_reference* from,
                  const xmp_rt_reference* on, xmp_rt_index async);
void xmp_rt_barrier(const xmp_rt_site* site, const xmp_rt_reference* on);
void xmp_rt_wait_async(const xmp_rt_site* site, xmp_rt_index async, const xmp_rt_reference* on);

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
/* A program with one of the last two must define this, so that every node lays its arrays open from the
 * start. */
extern const int xmp_rt_is_one_sided __attribute__((__weak__));
enum { XMP_RT_COLLECTIVE, XMP_RT_IN, XMP_RT_OUT };
void xmp_rt_gmove(const xmp_rt_site* site, const xmp_rt_section* to, const xmp_rt_section* from,
                  xmp_rt_index element_bytes, int mode, xmp_rt_index async);

/* The array procedures take descriptors. A list of them ends with a null one, unless it is as long as can be.
 */
void xmp_rt_transpose(const char* file, int line, void* result, void* matrix, int may_change);
void xmp_rt_matmul(const char* file, int line, void* result, void* left, void* right);
void xmp_rt_gather(const char* file, int line, void* result, void* source, ...);
void xmp_rt_scatter(const char* file, int line, void* result, void* source, ...);
void xmp_rt_pack(const char* file, int line, void* vector, void* array, void* mask);
void xmp_rt_unpack(const char* file, int line, void* array, void* vector, void* mask);
void xmp_rt_sort_up(const char* file, int line, void* result, void* source);
void xmp_rt_sort_down(const char* file, int line, void* result, void* source);

/* ---- Assignments to array sections ---- */

typedef struct {
  xmp_rt_index first, count, step;
} xmp_rt_triplet;

/* Both check a section, and fill in what is absent. `extent` is negative if unknown. */
xmp_rt_triplet xmp_rt_array_triplet(const char* file, int line, xmp_rt_index extent, xmp_rt_index first,
                                    xmp_rt_index count, xmp_rt_index step);
/* `space` is a descriptor. */
xmp_rt_triplet xmp_rt_space_triplet(const char* file, int line, void* space, int axis, xmp_rt_index first,
                                    xmp_rt_index last, xmp_rt_index count, xmp_rt_index step);
/* Of a dimension of a distributed array. `address` is as for xmp_rt_bind, if it is a view. */
xmp_rt_index xmp_rt_extent(xmp_rt_array* array, xmp_rt_index address, int axis);
void xmp_rt_require_conforming(const char* file, int line, xmp_rt_index count, xmp_rt_index other);
/* Room for the right side's values, which xmp_rt_free takes back. */
void* xmp_rt_temporary(const char* file, int line, xmp_rt_index bytes);

#include "indirect.h"
#include "local_view.h"

/* ---- Device loops ---- */

typedef XMP_RT_ENUM{
    XMP_RT_READ, XMP_RT_WRITE, /* Some of the bytes, perhaps. */
    XMP_RT_OVERWRITE           /* All of them, for certain. */
} xmp_rt_use;

/* `runs` runs of bytes, the first from `begin` to `end` past an array's pointer, `stride` apart. */
typedef struct {
  int array;
  xmp_rt_use use;
  xmp_rt_index begin, end, runs, stride;
  int rank; /* How many of the leading subscripts are known. Each counts from its dimension's start. */
  xmp_rt_range subscripts[XMP_RT_MAX_RANK];
} xmp_rt_touch;

/* What some iterations may touch, and the grid of device threads that they can fill. For xmp_rt_run_if_held,
   `touches` is null, and `count` becomes the number, from 1, of an array that they may leave. */
typedef struct xmp_rt_footprint {
  xmp_rt_touch* touches;
  int count;
  xmp_rt_index across, down;
  /* Bounds the integers that lie `stride` apart at these offsets from an array's pointer. */
  xmp_rt_range (*scan)(const struct xmp_rt_footprint* footprint, int array, xmp_rt_range offsets,
                       xmp_rt_index stride, xmp_rt_type type);
  const void* context;
} xmp_rt_footprint;

/* Every form of a kernel takes the same arguments: its values, a pointer for each array, a pointer to
   partial results for each reduction, then the first index to run and the one to stop before. */
typedef void (*xmp_rt_cpu_function)(void* const* arguments);

/* An array that a kernel uses only in `device atomic` statements, all with this operator and type. So a
   worker may be given other memory in its place, which is folded in afterwards. */
typedef struct {
  int array;
  xmp_rt_operator op;
  xmp_rt_type type;
} xmp_rt_update;
/* Whether CPU workers are making such updates in one memory. */
extern int xmp_rt_updates_meet;

typedef struct xmp_rt_kernel {
  const char* name;
  int values, arrays, reductions, touches;
  const int* value_bytes;
  void (*footprint)(void* const* arguments, xmp_rt_footprint* footprint);
  xmp_rt_cpu_function cpu;
  /* If set, this kernel needs written arrays to overlap no other array, and that one does not. */
  const struct xmp_rt_kernel* overlapping;
  const char* opencl;      /* A program that holds `name`. Null: for CPU workers only. */
  const void* const* cuda; /* Null if nvcc did not compile it. */
  int group_threads;
  int group_width; /* How many of them lie across. 0: any number. */
  int grain;       /* CPU workers are fastest on a multiple of this many iterations. */
  int updates;
  const xmp_rt_update* update_list;
  /* Unless null: an array whose subscript wraps to an element that no shadow holds, or -1. */
  int (*misfit)(void* const* arguments);
  /* Unless null: the start of an inner loop that ends where the next index's starts, as over a sparse row. It
     reads the array `starts`. */
  xmp_rt_index (*start_of)(void* const* arguments, xmp_rt_index index);
  int starts;
  int adds_in_any_order; /* A device's threads add reals to one sum as they come, which rounding shows. */
  /* Unless 0, the kernel steals: it runs the tasks of steal/memory.h, whatever its indices are, if they are
       not empty. Its further arguments are its domains, the task pool and, on the CPU, the number of its
     group. */
  int task_words;
  /* Its iterations are alike, and so light that memory sets their pace. It is 2 if each uses only a few
     elements of a row, as along a diagonal or a column. */
  int streams;
  /* Unless null: a rough count of one iteration's operations, which only the arguments decide. */
  double (*cost_of)(void* const* arguments, xmp_rt_index index);
  int is_uneven;                      /* That depends on the index. */
  const struct xmp_rt_slice* extents; /* Unless null, it tells how far some pointers are used. */
} xmp_rt_kernel;

typedef XMP_RT_ENUM{XMP_RT_UNSCHEDULED, XMP_RT_STATIC, XMP_RT_ADAPTIVE, XMP_RT_DYNAMIC,
                    XMP_RT_STEAL} xmp_rt_schedule;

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
/* The same for a loop that has no reduction, but the CPU workers too may leave it until the host acquires its
   data, and run it in one pass with later loops. */
void xmp_rt_run_later(const xmp_rt_site* site, const xmp_rt_launch* launch);
/* As xmp_rt_run, and returns 1, if the footprint shows that the node holds the elements. Otherwise as
 * xmp_rt_fall_back. */
int xmp_rt_run_if_held(const xmp_rt_site* site, const xmp_rt_launch* launch);
/* As that if it `has_tests`, and else as xmp_rt_run, unless an array that the loop writes overlaps another.
   Then it returns 0. */
int xmp_rt_run_if_apart(const xmp_rt_site* site, const xmp_rt_launch* launch, int has_tests);
/* False if `num_threads` asks for one thread where OpenMP would give more. */
int xmp_rt_asks_for_team(long threads);
/* Counts the parallel regions of OpenMP's that the calling thread is in, and that have asked for one thread.
 */
void xmp_rt_count_serial_regions(int change);
/* False on any thread but the main one, which then runs the loop as host code. */
int xmp_rt_may_launch(void);
/* For a reduction with locations, each iteration leaves its values of the variable and of the locations in
   columns. `first` and `last` are the launch's. The reduction's first location is the iteration, and has no
   column. */
typedef struct xmp_rt_candidates xmp_rt_candidates;
xmp_rt_candidates* xmp_rt_candidates_begin(const xmp_rt_reduction* reduction, xmp_rt_index first,
                                           xmp_rt_index last, xmp_rt_index step);
/* Where iteration 0 would leave its value. */
xmp_rt_index xmp_rt_candidates_column(const xmp_rt_candidates* candidates, int column);
/* Gives the variables the best iteration's values. `sign` is that of the loop's step. `cycle` may be null. */
void xmp_rt_candidates_end(xmp_rt_candidates* candidates, int sign, const xmp_rt_cycle* cycle);
/* Room for what the iterations write to a variable of which each has a copy. A slot has `indices` numbers in
   `iterations`, which order its writer among the others. */
typedef struct {
  xmp_rt_index values, value_bytes, iterations, iteration_bytes;
} xmp_rt_last_value;
xmp_rt_last_value* xmp_rt_last_value_begin(xmp_rt_index address, xmp_rt_index bytes, int indices,
                                           xmp_rt_index slots);
/* Gives the variable the last iteration's value. Collective if the loop is divided among nodes. */
void xmp_rt_last_value_end(const xmp_rt_site* site, xmp_rt_last_value* room, int is_divided);
/* Between these, a reduced section is a copy with `spare` more bytes. A kernel's updates of those have
   missed the section, so the second makes the updates again in order, or else stops the run. */
typedef struct xmp_rt_padding xmp_rt_padding;
xmp_rt_padding* xmp_rt_padding_begin(xmp_rt_reduction* reduction, xmp_rt_index spare);
void xmp_rt_padding_end(const xmp_rt_site* site, xmp_rt_padding* padding);
/* Whether any element of a reduction is a NaN. */
int xmp_rt_holds_nan(const xmp_rt_reduction* reduction);
/* Whether assigning a value to any element of a reduction is the same as applying its operator. */
int xmp_rt_prevails(const xmp_rt_reduction* reduction, const void* value);
/* Readies the host to run a loop whose kernel does not apply this time, and returns 0. Stops the run instead
   if the loop has `on` and several nodes, but `needs_one_node`. */
int xmp_rt_fall_back(const xmp_rt_site* site, int needs_one_node, const char* reason);
/* How often a loop runs, for any bounds of 64 bits. */
static __inline__ xmp_rt_index xmp_rt_count(unsigned long from, unsigned long bound, xmp_rt_index step,
                                            int inclusive, int is_unsigned) {
  const unsigned long sign = is_unsigned != 0 ? 0 : 1UL << 63;
  const unsigned long low = (step > 0 ? from : bound) ^ sign, high = (step > 0 ? bound : from) ^ sign;
  if (inclusive != 0 ? high < low : high <= low) return 0;
  return (xmp_rt_index)(((high - low - (inclusive != 0 ? 0 : 1)) / (unsigned long)(step > 0 ? step : -step)) +
                        1);
}
/* The pointer that is stored at an address, or 0 if that was reached through a null pointer. */
xmp_rt_index xmp_rt_load(xmp_rt_index address);
/* The address of a value, or of zeros if that was reached through a null pointer. */
const void* xmp_rt_value_at(xmp_rt_index address);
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
/* Whether a kernel may choose among its forms by timing them. Any thread may call it, and xmp_rt_now. */
int xmp_rt_may_race(void);
/* Puts a loop in the table at exit, even if no report is asked for. */
void xmp_rt_profile(const xmp_rt_site* site);

/* ---- Host access to data that may be on a device ---- */

/* Zero as long as no data is on a device and nothing is under way, so that host code has nothing to acquire.
 */
extern int xmp_rt_device_resident;
#define XMP_RT_HOST(...) ((void)(xmp_rt_device_resident && (__VA_ARGS__, 0)))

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
   pointer. Unbounded offsets are as for xmp_rt_host_any, within the array or the object if there is one.
   Addresses are integers, or compilers would warn that memory is read before it is set. */
void xmp_rt_host_array(const xmp_rt_array* array, xmp_rt_range offsets, xmp_rt_use use);
void xmp_rt_host_object(xmp_rt_index address, xmp_rt_index bytes, xmp_rt_range offsets, xmp_rt_use use);
void xmp_rt_host_pointer(xmp_rt_index address, xmp_rt_range offsets, xmp_rt_use use);
void xmp_rt_host_string(xmp_rt_index address);
/* It may use any data. What can be protected stays where it is, until a fault fetches it, and the rest comes
 * home. */
void xmp_rt_host_any(int write);
/* It reads a clock or meets other nodes, so loops and reflects must have ended. */
void xmp_rt_wait(void);
/* These bytes are about to be freed, unless they are `kept` for another owner. */
void xmp_rt_release(xmp_rt_index address, xmp_rt_index bytes, int kept);
/* Stand in for free and realloc. */
void xmp_rt_free(void* pointer);
void* xmp_rt_realloc(void* pointer, unsigned long bytes);

/* Before a call of a function that runs device loops: whether the caller acquires what it uses afterwards. If
 * not, the function ends with xmp_rt_host_any. */
void xmp_rt_expect(int acquires);

typedef struct {
  int caller_acquires, locals;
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

typedef struct {
  xmp_rt_memory memory;
  const volatile void* origin; /* Where its subscripts count from, which may lie outside it. */
} xmp_rt_replica;

/* A hint, which gives the extents of pointers. Regions nest. */
int xmp_rt_replicate_begin(int count, const xmp_rt_replica* items);
void xmp_rt_replicate_end(const int* count);
/* Replicates the item until it is freed. */
void xmp_rt_allocate(xmp_rt_replica item);
void xmp_rt_sync_out(xmp_rt_memory item);
/* `host_data`. Returns the first item's number, and the others follow it. `uses` has one for each. */
int xmp_rt_host_data_begin(const xmp_rt_site* site, int count, const xmp_rt_memory* items,
                           const xmp_rt_use* uses);
void xmp_rt_host_data_end(const int* first);
/* From an item's host addresses to those that the statement uses. */
xmp_rt_index xmp_rt_distance(int item);
#define XMP_RT_POINTER_THERE(item, ...) \
  ((__typeof__((__VA_ARGS__) + 0))((xmp_rt_index)(__VA_ARGS__) + xmp_rt_distance(item)))
#define XMP_RT_OBJECT_THERE(item, ...) (*XMP_RT_POINTER_THERE(item, &(__VA_ARGS__)))

#pragma pack(pop)

#ifdef __cplusplus
}
#endif

#endif
