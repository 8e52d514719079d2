/* What the MPI + OpenMP versions share. Each divides the first dimension among the ranks, makes one pass over memory
   in a step, and exchanges halos in every step. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __AVX__
#include <immintrin.h>
#endif
#include "stopwatch.h"

/* A rank's planes, from `begin` up to, but without, `end`. Every rank must have one. */
struct slab {
  int rank, ranks, begin, end;
};

static inline int least(int a, int b) { return a < b ? a : b; }
static inline int most(int a, int b) { return a > b ? a : b; }

static inline struct slab join(long planes) {
  int provided, rank, ranks;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return (struct slab){rank, ranks, planes * rank / ranks, planes * (rank + 1) / ranks};
}

/* Untouched huge pages. Successive arrays start in different cache sets. */
static inline void *allocate(size_t bytes) {
  static size_t arrays;
  const size_t page = 2 << 20, stagger = arrays++ * 1344, whole = (bytes + stagger + page - 1) / page * page;
  char *memory = aligned_alloc(page, whole);
  if (memory == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  madvise(memory, whole, MADV_HUGEPAGE);
  return memory + stagger;
}

/* The slab and a halo plane on each side, as an array that takes global subscripts. */
static inline void *allocate_slab(struct slab s, long plane_bytes) {
  return (char *)allocate((s.end - s.begin + 2) * plane_bytes) - (s.begin - 1) * plane_bytes;
}

/* Fills the halo on one side: -1 is the plane before the slab, and 1 the plane after it. */
static inline void fill_halo(struct slab s, void *array, long plane_bytes, int side) {
  const int before = s.rank > 0 ? s.rank - 1 : MPI_PROC_NULL, after = s.rank + 1 < s.ranks ? s.rank + 1 : MPI_PROC_NULL;
  char *sent = (char *)array + (side < 0 ? s.end - 1 : s.begin) * plane_bytes;
  char *halo = (char *)array + (side < 0 ? s.begin - 1 : s.end) * plane_bytes;
  MPI_Sendrecv(sent, plane_bytes, MPI_BYTE, side < 0 ? after : before, 0, halo, plane_bytes, MPI_BYTE,
               side < 0 ? before : after, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Writes whole cache lines without first reading them. A thread must fence before another reads what it wrote. */
static inline void stream(void *restrict to, const void *restrict from, long bytes) {
#if defined __AVX512F__
  for (long at = 0; at < bytes / 64; at++) _mm512_stream_si512((__m512i *)to + at, ((const __m512i *)from)[at]);
#elif defined __AVX__
  for (long at = 0; at < bytes / 32; at++) _mm256_stream_si256((__m256i *)to + at, ((const __m256i *)from)[at]);
#else
  memcpy(to, from, bytes);
#endif
}

static inline void fence(void) {
#ifdef __AVX__
  _mm_sfence();
#endif
}

static inline double sum_over_ranks(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return value;
}
