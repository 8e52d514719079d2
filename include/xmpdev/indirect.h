/* What generated code calls for a loop whose subscripts of distributed dimensions come from index arrays.
   Part of abi.h.

   The loop uses each such array through a pointer to *records*: an element, with all the dimensions that
   follow the last distributed one. The node's own records come first, and then its *ghosts*, which stand for
   those of other nodes. A record's place there is its *slot*, and its place in the whole array is its *key*.
 */
#ifndef XMPDEV_INDIRECT_H
#define XMPDEV_INDIRECT_H

/* A program with such a loop defines this, so that its distributed arrays get room for ghosts. */
extern const int xmp_rt_has_ghosts __attribute__((__weak__));

enum { XMP_RT_MOST_USES = 1024, XMP_RT_MOST_COUNTERS = 8, XMP_RT_MOST_NOTES = 256 };

/* One run of the loop. The calls below come in their order, and the executing nodes make them all together.
 */
typedef struct xmp_rt_indirect xmp_rt_indirect;

/* `identity` tells the loop from all others, and `space` is the descriptor of its template. If the inspector
   `is_exhaustive`, it finds every record that each iteration of the outermost loop uses. If the loop
   `is_self_contained`, it writes nothing of what it fetches, and waits for no other node. */
xmp_rt_indirect* xmp_rt_indirect_begin(const char* file, int line, xmp_rt_index identity, void* space,
                                       int replicated_axes, int is_exhaustive, int is_self_contained);
/* These three number what they declare from 0. `axes` counts the dimensions that select a record. */
void xmp_rt_indirect_array(xmp_rt_indirect* loop, void* descriptor, int axes);

/* What some uses of an array do with their ghosts. */
enum {
  XMP_RT_GHOST_READ,
  XMP_RT_GHOST_INDICES,   /* The inspector reads them too. */
  XMP_RT_GHOST_UPDATE,    /* They only apply an operator. */
  XMP_RT_GHOST_OVERWRITE, /* They are sure to assign each record whole. */
  XMP_RT_GHOST_ASSIGN,    /* They may assign parts. */
  XMP_RT_GHOST_MODIFY     /* They may read and write. */
};
/* Each use reaches `span` records. `level` is the pass of the inspector that finds them. `op` is that of the
   updates, or -1. `type` is that of what is written: XMP_RT_TYPES if it has none, or -1 for the array's. */
void xmp_rt_indirect_channel(xmp_rt_indirect* loop, int array, int kind, int level, xmp_rt_index span, int op,
                             int type);
/* If `depth` is not 0, the use takes its slots from lists, by that many loop counters. If it `is_certain`,
   the loop reaches it whenever the inspector does. */
void xmp_rt_indirect_use(xmp_rt_indirect* loop, int channel, int line, int depth, int is_certain);
/* The inspector depends on a value, or on where a distributed array's elements are. */
void xmp_rt_indirect_depend(xmp_rt_indirect* loop, xmp_rt_index value);
void xmp_rt_indirect_depend_on(xmp_rt_indirect* loop, void* descriptor);
/* The cycle of one dimension of the loop's template. */
xmp_rt_cycle xmp_rt_indirect_turns(const xmp_rt_indirect* loop, int axis);

/* ---- The inspector ---- */

/* Whether it must run. It always must if it `reads_unseen` memory. */
int xmp_rt_indirect_is_stale(xmp_rt_indirect* loop, int reads_unseen);

/* Where one expression of the inspector has loaded from lately: at `low`, and up to `span` further on. Its
   object ends for it at `limit` further on. */
typedef struct {
  unsigned long low, span, limit;
} xmp_rt_reading;
xmp_rt_reading* xmp_rt_indirect_inspect(xmp_rt_indirect* loop, int readings);

xmp_rt_index xmp_rt_indirect_load_elsewhere(xmp_rt_indirect* loop, xmp_rt_reading* reading,
                                            xmp_rt_index address, xmp_rt_index bytes);
/* Notes a load. Returns its address, or that of zeros if it cannot be read. */
static __inline__ __attribute__((__always_inline__)) xmp_rt_index xmp_rt_indirect_load(
    xmp_rt_indirect* loop, xmp_rt_reading* reading, xmp_rt_index address, xmp_rt_index bytes) {
  const unsigned long distance = (unsigned long)address - reading->low;
  if (distance >= reading->limit) return xmp_rt_indirect_load_elsewhere(loop, reading, address, bytes);
  if (distance > reading->span) reading->span = distance;
  return address;
}

/* The inspector notes each use's subscripts here, one after another, up to XMP_RT_MOST_NOTES times. */
xmp_rt_index* xmp_rt_indirect_subscripts(xmp_rt_indirect* loop, int use);
/* It also notes where each *run* of them starts: how many came before, the iteration's own number, from 0,
   and the use's counters, each with the sign that makes it ascend. The last counter is less that first
   number. A run ends where a counter that is reckoned so changes, or with its iteration if there is none.

   This takes `count` notes, whose runs end at `runs`. It returns the room for the next runs, which follows
   one that none continues. */
xmp_rt_index* xmp_rt_indirect_take_notes(xmp_rt_indirect* loop, int use, xmp_rt_index count,
                                         const xmp_rt_index* runs);
/* The address of a record that an earlier pass has noted. Its subscripts follow. */
xmp_rt_index xmp_rt_indirect_record(xmp_rt_indirect* loop, int use, ...);
/* It has reached that many values of the outermost index, and all its notes have been taken. */
void xmp_rt_indirect_end_pass(xmp_rt_indirect* loop, xmp_rt_index iterations);

/* ---- The loop itself ---- */

/* Sends for the ghosts. A launch waits for them by itself, and host code with xmp_rt_indirect_await. */
void xmp_rt_indirect_start(xmp_rt_indirect* loop);
void xmp_rt_indirect_await(void);
/* How many iterations host code may run before that. Negative if all. */
xmp_rt_index xmp_rt_indirect_head_start(const xmp_rt_indirect* loop);
/* The address of an array's slot 0. */
xmp_rt_index xmp_rt_indirect_records(const xmp_rt_indirect* loop, int array);

/* A use's position starts as its first counter less the origin. The list of each later counter gives a `long`
   for the position so far, to which that counter is added. The last list gives the slot, as an `int`. */
xmp_rt_index xmp_rt_indirect_origin(const xmp_rt_indirect* loop, int use);
xmp_rt_index xmp_rt_indirect_list(const xmp_rt_indirect* loop, int use, int counter);

/* Any other use searches for its slot, with what follows. */
typedef struct {
  xmp_rt_index lower, held, whole;
  xmp_rt_cycle cycle;
} xmp_rt_axis;
xmp_rt_axis xmp_rt_indirect_axis(const xmp_rt_indirect* loop, int array, int axis);
/* A channel's hash table has pairs of a key and a slot, which is negative in a free one. */
xmp_rt_index xmp_rt_indirect_table(const xmp_rt_indirect* loop, int channel);
xmp_rt_index xmp_rt_indirect_shift(const xmp_rt_indirect* loop, int channel);

/* The slot of one of the node's own records, dimension by dimension, from 0. It is negative for any other. */
static __inline__ xmp_rt_index xmp_rt_own_slot(xmp_rt_index outer, xmp_rt_index index, xmp_rt_index lower,
                                               xmp_rt_index held) {
  return outer >= 0 && (unsigned long)index - (unsigned long)lower < (unsigned long)held
             ? outer * held + index - lower
             : -1;
}
/* What takes the place of the index there, in a cyclic dimension. */
static __inline__ xmp_rt_index xmp_rt_own_turn(xmp_rt_index index, xmp_rt_index start, xmp_rt_index period,
                                               xmp_rt_index phase, xmp_rt_index width) {
  const xmp_rt_index place = (index - start) % period - phase;
  return place >= 0 && place < width ? (index - start) / period * width + place : -1;
}
/* The first of the slots of some records, if the node has them all in a row. */
static __inline__ xmp_rt_index xmp_rt_own_span(xmp_rt_index first, xmp_rt_index last, xmp_rt_index span) {
  return last - first == span - 1 ? first : -1;
}
/* A number that is not negative, for one of either sign that is not huge. */
static __inline__ xmp_rt_index xmp_rt_folded(xmp_rt_index value, xmp_rt_index limit) {
  return value < 0 ? -2 * xmp_rt_max(value, -limit) - 1 : 2 * xmp_rt_min(value, limit);
}
/* A key, in the same way. A negative one holds an index that is outside the array, and its dimension. */
static __inline__ xmp_rt_index xmp_rt_key(xmp_rt_index outer, xmp_rt_index index, xmp_rt_index whole,
                                          int axis) {
  return outer < 0                                     ? outer
         : (unsigned long)index < (unsigned long)whole ? outer * whole + index
                                                       : -1 - (xmp_rt_folded(index, 1L << 44) * 8 + axis);
}
static __inline__ xmp_rt_index xmp_rt_bucket(xmp_rt_index key, xmp_rt_index shift) {
  return (xmp_rt_index)((unsigned long)key * 0x9e3779b97f4a7c15UL >> shift);
}
/* Negative if the table lacks the key. */
static __inline__ xmp_rt_index xmp_rt_ghost_slot(const xmp_rt_index* table, xmp_rt_index shift,
                                                 xmp_rt_index key) {
  xmp_rt_index at = 2 * xmp_rt_bucket(key, shift);
  while (table[at + 1] >= 0 && table[at] != key) at += 2;
  return table[at + 1];
}

/* A positive number that tells which use has failed to find which key. */
static __inline__ xmp_rt_index xmp_rt_miss(xmp_rt_index key, int use) {
  return xmp_rt_folded(key, 1L << 50) * XMP_RT_MOST_USES + use + 1;
}
void xmp_rt_indirect_missed(const xmp_rt_indirect* loop, xmp_rt_index miss) __attribute__((__noreturn__));

/* The slot, for a kernel, which raises `*miss` and goes on with slot 0 if there is none. */
static __inline__ xmp_rt_index xmp_rt_search(xmp_rt_index own, xmp_rt_index key, const xmp_rt_index* table,
                                             xmp_rt_index shift, int use, xmp_rt_index* miss) {
  xmp_rt_index slot = own;
  if (slot < 0) {
    slot = xmp_rt_ghost_slot(table, shift, key);
    if (slot < 0) {
      const xmp_rt_index failure = xmp_rt_miss(key, use);
      if (failure > *miss) *miss = failure;
      slot = 0;
    }
  }
  return slot;
}
/* The same for host code, which stops at once. */
static __inline__ xmp_rt_index xmp_rt_search_or_stop(xmp_rt_index own, xmp_rt_index key,
                                                     const xmp_rt_index* table, xmp_rt_index shift, int use,
                                                     const xmp_rt_indirect* loop) {
  const xmp_rt_index slot = own >= 0 ? own : xmp_rt_ghost_slot(table, shift, key);
  if (slot < 0) xmp_rt_indirect_missed(loop, xmp_rt_miss(key, use));
  return slot;
}

/* Takes what the loop has written to its owners. The second serves as a cleanup function. */
void xmp_rt_indirect_end(xmp_rt_indirect* loop);
static __inline__ void xmp_rt_indirect_leave(xmp_rt_indirect* const* loop) { xmp_rt_indirect_end(*loop); }

#endif
