/* A slow loop on the device, and marks that CPU workers leave in the trace before and after each way of waiting. */
#include <sys/time.h>
#include <xmp.h>

#define N 2000
unsigned results[N], marks[1];

static void slow(void) {
#pragma xmp device loop ratio(1)
  for (int i = 0; i < N; i++)
    for (int k = 0; k < 100000; k++) results[i] = results[i] * results[i] + k;
}

static void mark(void) {
#pragma xmp device loop if(0)
  for (int i = 0; i < 1; i++) marks[i]++;
}

int main(void) {
  struct timeval now;
  slow();
  mark();
  gettimeofday(&now, 0);
  mark();

  slow();
  mark();
  xmp_wtime();
  mark();

  slow();
  mark();
#pragma xmp barrier
  mark();
  return 0;
}
