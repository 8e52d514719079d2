/* What the code of `xmpcc --check` calls, beside abi.h. */
#ifndef XMPDEV_CHECKS_H
#define XMPDEV_CHECKS_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each checked file defines this. */
extern const int xmp_rt_is_checked __attribute__((__weak__));

/* With neither of the first two, the element is only bound to a reference. */
enum { XMP_RT_READS = 1, XMP_RT_WRITES = 2, XMP_RT_ATOMICALLY = 4, XMP_RT_BY_POINTER = 8 };
enum { XMP_RT_MAX_SUBSCRIPTS = 12 };
/* In place of an extent. */
enum { XMP_RT_UNBOUNDED = -1, XMP_RT_MAY_WRAP = -2 };

/* An expression that uses memory. */
#pragma pack(push, 8)
typedef struct {
  xmp_rt_site site;
  const char* spelling; /* With `@` for each subscript. */
  int manner;
  xmp_rt_type type; /* XMP_RT_TYPES if it is no number. */
  int subscripts;
  int first_aligned; /* Which of them is the first of a distributed array's. */
} xmp_rt_probe;
#pragma pack(pop)

/* Just before the use. `array` is null unless it is distributed, and `pointer` is as for xmp_rt_bind, or 0.
   Any thread may call. */
void xmp_rt_check_access(const xmp_rt_probe* probe, const xmp_rt_array* array, xmp_rt_index pointer,
                         const xmp_rt_index* subscripts, const xmp_rt_index* extents, xmp_rt_index address,
                         xmp_rt_index bytes);

/* Around a loop directive, and each of its iterations. An end takes the address of its beginning's result. */
int xmp_rt_check_loop_begin(void);
void xmp_rt_check_loop_end(const int* began);
int xmp_rt_check_iteration_begin(int count, const xmp_rt_index* indices);
void xmp_rt_check_iteration_end(const int* began);

/* Numbers of one type, a fixed distance apart, within an element. */
#pragma pack(push, 8)
typedef struct {
  xmp_rt_index offset, count, stride;
  xmp_rt_type type;
} xmp_rt_field;

/* What a launch does with memory from outside the loop. */
typedef enum {
  XMP_RT_RESULT,  /* It leaves what the loop itself leaves. */
  XMP_RT_SUMMED,  /* The same, but it adds in another order. */
  XMP_RT_IGNORED, /* The program has said that the value does not matter, or it is not the program's. */
  XMP_RT_DROPPED  /* The compiler has found that the value does not matter. */
} xmp_rt_fate;

typedef struct {
  xmp_rt_fate fate;
  xmp_rt_index element_bytes;
  int fields;
  const xmp_rt_field* field_list;
  xmp_rt_index address, bytes; /* Of a variable. A launch tells those of its arrays. */
  const char* name;
} xmp_rt_watched;
#pragma pack(pop)

/* A device loop runs once for each turn: as a launch, or else as host code. Each launch starts with a watch,
   whose list has the launch's arrays and then the variables that the loop assigns. */
int xmp_rt_check_turn(void);
int xmp_rt_check_is_launch(void);
int xmp_rt_check_is_repeat(void);
void xmp_rt_check_watch(xmp_rt_index frame, int arrays, int variables, const xmp_rt_watched* list,
                        int reductions, const xmp_rt_reduction* reduction_list);

#ifdef __cplusplus
}
#endif

#endif
