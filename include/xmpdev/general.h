/* General kernels: device loops whose bodies follow pointers and call functions. docs/internals.md tells how
   they work. Generated code includes this after abi.h. */
#ifndef XMPDEV_GENERAL_H
#define XMPDEV_GENERAL_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma pack(push, 8)

/* All forms of a kernel read their arguments from one array of words. After these come the offset and the
   count of each reduction, then the variables, and then the symbols. Iterations are numbered from 0. */
enum {
  XMP_RT_WORD_FIRST, /* The index of iteration 0. */
  XMP_RT_WORD_STEP,
  XMP_RT_WORD_LAST,   /* The number of the last iteration. */
  XMP_RT_WORD_ATOMIC, /* Whether updates that may meet must be atomic. */
  XMP_RT_WORD_REDUCTIONS
};

/* An iteration that cannot go on leaves a record, whose first word is one of these, or else the number, from
   1, of one of the program's own ways to stop. */
enum {
  XMP_RT_NOT_ON_DEVICE = -1,
  XMP_RT_OUT_OF_STACK = -2,
  XMP_RT_UNKNOWN_CALLEE = -3,
  XMP_RT_OUTSIDE_SECTION = -4,
  XMP_RT_FAILURE_WORDS = 96
};

/* The words of a device's header. Offsets are in bytes. Each thread has a slot, which starts with the
   iteration at which it failed and that record. */
enum {
  XMP_RT_HEADER_THREADS,
  XMP_RT_HEADER_SLOT_BYTES,
  XMP_RT_HEADER_RECORD, /* Where a slot holds the thread's part of the reductions. Its stack follows. */
  XMP_RT_HEADER_RECORD_BYTES,
  XMP_RT_HEADER_IDENTITY, /* Where the header holds a record to start from. */
  XMP_RT_HEADER_TABLE,    /* Of host address, size and device address, for each range, in ascending order. */
  XMP_RT_HEADER_RANGES,
  XMP_RT_HEADER_FAILURE, /* As at the start of a slot, for the earliest. */
  XMP_RT_HEADER_WORDS = XMP_RT_HEADER_FAILURE + 1 + XMP_RT_FAILURE_WORDS
};

/* The steps of an address program, which bounds what any range of iterations may use. Each gives a range of
   numbers or a set of addresses. `a` and `b` are the places of earlier steps. */
enum {
  XMP_RT_STEP_CONSTANT, /* `value` */
  XMP_RT_STEP_ANYTHING,
  XMP_RT_STEP_ITERATION,
  XMP_RT_STEP_WORD,     /* The first `b` bytes of word `value`. */
  XMP_RT_STEP_LOAD,     /* The integers of `value` bytes at `a`. */
  XMP_RT_STEP_OPERATE,  /* `value` is as for xmp_rt_operate, or one of the letters below. */
  XMP_RT_STEP_FIT,      /* `a`, wrapped to `value` bits. */
  XMP_RT_STEP_UNSIGNED, /* `a`, of `value` bits, taken as unsigned. */
  XMP_RT_STEP_SWEEP,    /* `a` plus any number of steps of `b`. */
  XMP_RT_STEP_ADDRESS,  /* Word `value`. Unless `b` is negative, it is an object of that many bytes. */
  XMP_RT_STEP_POINTERS, /* The pointers at `a`. */
  XMP_RT_STEP_OFFSET,   /* `a` plus `value` times `b`. */
  XMP_RT_STEP_BEFORE, /* Those of `a` that lie before one of the addresses `b`. Neither comes from a walk. */
  XMP_RT_STEP_UNION,  /* What flows into it. `value` is 1 if that may depend on itself. */
  XMP_RT_STEP_FLOW    /* Adds `a` to the union `b`. */
};
enum {
  XMP_RT_LEAST = 'l',
  XMP_RT_MOST = 'm',
  XMP_RT_AT_LEAST = 'L', /* The values of `a` that can satisfy a comparison with `b`, as the next two. */
  XMP_RT_AT_MOST = 'M',
  XMP_RT_UNEQUAL = '!',
  XMP_RT_BELOW_UNSIGNED = 'b', /* The same for `a < b` and `a >= b` among unsigned numbers. */
  XMP_RT_ABOVE_UNSIGNED = 'a',
  XMP_RT_MODULO = 'r', /* Of numbers that are not negative. */
  XMP_RT_UNLESS = 'u', /* `a` if `b` is empty, and else nothing. */
  XMP_RT_OR_BITS = 'o',
  XMP_RT_XOR_BITS = 'x'
};

typedef struct {
  int kind, a, b;
  xmp_rt_index value;
} xmp_rt_step;

enum {
  XMP_RT_LOADS,
  XMP_RT_STORES_REALS,
  XMP_RT_STORES,     /* Anything else, which may be a subscript or a bound. */
  XMP_RT_REDUCES,    /* No other access of its test may touch these bytes, of which workers have copies. */
  XMP_RT_CALLS,      /* The addresses are those of functions. */
  XMP_RT_DISPATCHES, /* They are virtual tables, `bytes` is a slot's offset, and the label is a class's
                        symbol. */
  XMP_RT_OMITS, /* A call that the kernel lacks. `bytes` is empty unless it is reached, and the label says
                   why. */
  XMP_RT_OVERWRITES, /* Unless `bytes` is empty, each iteration fills so many. Only its number should move
                        their address. */
  XMP_RT_ALLOCATES,  /* It has no addresses. */
  /* These repeat other accesses, for a test in which only an iteration's first and last elements count. */
  XMP_RT_LOADS_ENDS,
  XMP_RT_STORES_ENDS,
  XMP_RT_AVOIDS /* It repeats another, for a test against the originals of private variables. */
};

typedef struct {
  int kind;
  int addresses, bytes; /* Steps. */
  /* Unless 0, two iterations may meet in the accesses that have this number. If it is negative, atomic
     updates allow for that. */
  int test;
  const xmp_rt_label* label;
} xmp_rt_access;

typedef void (*xmp_rt_iterations)(const xmp_rt_index* words, void* record, xmp_rt_index first,
                                  xmp_rt_index end);

typedef struct {
  /* Its two arrays are a device's header and its slots. Its last reduction is the earliest failure. */
  xmp_rt_kernel kernel;
  xmp_rt_iterations portable, avx2; /* Null: the loop runs in order. */
  void (*fail)(const xmp_rt_index* record);
  /* The addresses of its static data and its functions. It cannot run if one of the first `needed` is null.
     From `callees` on, they are the functions that it can call through a pointer. */
  const void* const* symbols;
  int symbol_count, needed, callees;
  const xmp_rt_step* steps; /* Null: it may use any memory. */
  const xmp_rt_access* accesses;
  int step_count, access_count;
  int tests_calls; /* It omits a call, or some function that it could call through a pointer is not safe. */
  int has_atomics; /* Whatever the word says. */
  xmp_rt_index stack_bytes; /* That a device's thread needs, besides what it allocates. */
  int stack_is_unbounded;
  /* Functions whose types show that none of its calls can lead to them. Some may be null. */
  const void* const* uncalled;
  int uncalled_count;
  int (*thread_number)(void); /* Unless null, the kernel takes it that this gives 0. */
  /* One thread of the devices' form, for a lender's CPU workers. Null if there is no such form. */
  void (*threaded)(char* header, char* slots, char* results, long first, long end, long earlier, long thread,
                   long threads);
} xmp_rt_general_kernel;

typedef struct {
  const volatile void* address;
  int bytes; /* Unless 0, the kernel takes a copy of these. */
} xmp_rt_variable;

/* A general kernel's standing. */
enum {
  XMP_RT_ONLY_KERNEL,
  XMP_RT_BESIDE_AFFINE,  /* The loop has an affine kernel for CPU workers. */
  XMP_RT_BESIDE_UNTESTED /* One whose launch needs no test that the iterations are independent. */
};

/* `kernel` may be null in both. The second is as xmp_rt_run, for a launch whose `first` and `step` are the
   serial loop's. It returns 0 if the host must run the loop instead. If the loop has an affine kernel for CPU
   workers, that is so whenever no device is to take part. */
void xmp_rt_prepare_general(const xmp_rt_site* site, const xmp_rt_general_kernel* kernel);
int xmp_rt_run_general(const xmp_rt_site* site, const xmp_rt_general_kernel* kernel,
                       const xmp_rt_launch* launch, xmp_rt_index iterations, int count,
                       const xmp_rt_variable* variables, int standing);

/* The CPU form of every general kernel, and what its iterations call. */
void xmp_rt_iterate(void* const* arguments);
xmp_rt_index* xmp_rt_failure_record(void);
void xmp_rt_iteration_failed(void) __attribute__((__noreturn__));

#pragma pack(pop)
#ifdef __cplusplus
}
#endif

#endif
