/* The peak rates of OpenMP's threads together, as `name rate` lines: operations a second in fused multiply-adds of
   each type, and bytes a second in three kinds of pass over memory. Each is the best of several tries. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include "stopwatch.h"

#if defined __AVX512F__
#define VECTOR_BYTES 64
#elif defined __AVX__
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define CHAINS 12
#define TURNS 4000000
#define TRIES 5
/* One core reads faster from several places at once. */
#define STREAMS 4
#define STREAM_BYTES ((128L << 20) + 1024)

typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
enum { LENGTH = STREAM_BYTES / VECTOR_BYTES };

static volatile float half = 0.5f;
static _Thread_local volatile double sink;
static doubles (*stream)[LENGTH];

#define DEFINE_MULTIPLY_ADD(vector)                                                  \
  static double multiply_add_##vector(void) {                                        \
    double operations = 0;                                                           \
    _Pragma("omp parallel reduction(+:operations)") {                                \
      const vector factor = (vector){0} + half;                                      \
      vector chain[CHAINS];                                                          \
      for (int c = 0; c < CHAINS; c++) chain[c] = factor + (float)(c + 1);           \
      for (int turn = 0; turn < TURNS; turn++)                                       \
        for (int c = 0; c < CHAINS; c++) chain[c] = chain[c] * factor + factor;      \
      for (int c = 1; c < CHAINS; c++) chain[0] += chain[c];                         \
      for (size_t lane = 0; lane < VECTOR_BYTES / sizeof factor[0]; lane++) {        \
        sink += chain[0][lane];                                                      \
        operations += 2.0 * CHAINS * TURNS;                                          \
      }                                                                              \
    }                                                                                \
    return operations;                                                               \
  }
DEFINE_MULTIPLY_ADD(doubles)
DEFINE_MULTIPLY_ADD(floats)

static double read_all(void) {
#pragma omp parallel
  {
    doubles sum = {0};
#pragma omp for
    for (long i = 0; i < LENGTH; i++)
      for (int s = 0; s < STREAMS; s++) sum += stream[s][i];
    for (size_t lane = 0; lane < VECTOR_BYTES / sizeof(double); lane++) sink += sum[lane];
  }
  return STREAMS * STREAM_BYTES;
}

static double copy_half(void) {
#pragma omp parallel for
  for (long i = 0; i < LENGTH; i++)
    for (int s = 0; s < STREAMS; s += 2) stream[s][i] = stream[s + 1][i] + 1;
  return STREAMS * STREAM_BYTES;
}

static double update_all(void) {
#pragma omp parallel for
  for (long i = 0; i < LENGTH; i++)
    for (int s = 0; s < STREAMS; s++) stream[s][i] += 1;
  return 2 * STREAMS * STREAM_BYTES;
}

static void print_rate(const char *name, double (*work)(void)) {
  double best = 0;
  for (int try = 0; try < TRIES; try++) {
    const double start = stopwatch(), amount = work(), rate = amount / (stopwatch() - start);
    if (rate > best) best = rate;
  }
  printf("%s %.4e\n", name, best);
}

int main(void) {
  const size_t page = 2 << 20, bytes = (STREAMS * STREAM_BYTES / page + 1) * page;
  stream = aligned_alloc(page, bytes);
  if (stream == NULL) return 1;
  madvise(stream, bytes, MADV_HUGEPAGE);
#pragma omp parallel for
  for (long i = 0; i < LENGTH; i++)
    for (int s = 0; s < STREAMS; s++) stream[s][i] = (doubles){1};

  print_rate("double", multiply_add_doubles);
  print_rate("float", multiply_add_floats);
  print_rate("read", read_all);
  print_rate("copy", copy_half);
  print_rate("update", update_all);
  free(stream);
  return 0;
}
