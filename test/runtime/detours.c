// Host code that reaches device data by unusual ways.
// RUN: xmpcc --no-cuda -O1 -fopenmp -Wall -Wextra -Werror -Wno-clobbered %s -o %t
// RUN: gcc -O1 -fopenmp %s -o %t.serial && %t.serial > %t.expected
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %mpirun 1 %t | diff - %t.expected
#include <alloca.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>

#define N 64
long global[N];
char text[N];
static jmp_buf landing;

static void add(long *to) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) to[i] += i + 1;
}

static void other_threads(void) {
  long sum = 0;
  add(global);
#pragma omp parallel num_threads(2)
  for (int step = 0; step < 3; step++) {
#pragma omp for reduction(+:sum)
    for (int i = 0; i < N; i++) sum += global[i]++;
#pragma omp master
    add(global);
#pragma omp barrier
  }
  printf("threads %ld\n", sum);
}

static void wrapping_bounds(size_t limit) {
  long sum = 0;
  add(global);
  for (unsigned i = N - 1; i != -1U; --i) sum += global[i];
  add(global);
  for (size_t i = 0; i < limit; i++) {
    sum += global[i];
    if (i == N - 1) break;
  }
  printf("bounds %ld\n", sum);
}

static void show(const int *at) { printf("cleanup %ld\n", global[*at]); }
static void cleanup(void) {
  __attribute__((cleanup(show))) const int at = 5;
  add(global);
}

__attribute__((noinline)) static void jump(void) {
  long abandoned[40 * N] = {0};
  add(abandoned);
  longjmp(landing, 1);
}
__attribute__((noinline)) static void over_the_dead_frame(void) {
  long *block = alloca(20 * N * sizeof *block);
  for (int i = 0; i < N; i++) block[i] = 0;
  add(block);
}
static void landing_place(int goes_on) {
  if (setjmp(landing) == 0) jump();
  if (goes_on) over_the_dead_frame();
}

static void stream(void) {
  FILE *file = fmemopen(text, N, "r");
#pragma xmp device loop
  for (int i = 0; i < N; i++) text[i] = (char)('A' + i % 26);
  printf("stream %d\n", fgetc(file));
  fclose(file);
}

int main(void) {
  other_threads();
  wrapping_bounds(SIZE_MAX);
  cleanup();
  landing_place(1);
  landing_place(0);
  over_the_dead_frame();
  stream();
  return 0;
}
