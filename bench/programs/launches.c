/* Prints the processor time that the main thread takes for one launch of a small stencil. */
#include <stdio.h>
#include <time.h>

#define N 1024
#define STEPS 100
double even[N + 2][16], odd[N + 2][16];

static void smooth(double to[][16], double from[][16]) {
#pragma xmp device loop
  for (int i = 1; i <= N; i++)
    for (int j = 0; j < 16; j++) to[i][j] = from[i - 1][j] + from[i + 1][j];
}

static double timed_steps(void) {
  struct timespec start, end;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  for (int step = 0; step < STEPS; step++) {
    smooth(odd, even);
    smooth(even, odd);
  }
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
  return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

int main(void) {
  timed_steps();
  fprintf(stderr, "seconds: %.9f\n", timed_steps() / (2 * STEPS));
  printf("%f\n", even[1][1]);
  return 0;
}
