/* xmp_balanced_blocks. xmpcc compiles this, so that every kind of worker can run its loop. It is a library of its
   own, since only the programs that call it should build its kernel. */
#include <xmp.h>
#include <xmpdev/abi.h>

/* Arithmetic, with no data to move. */
static double run(long iterations) {
  double sum = 0;
#line 1 "xmp_balanced_blocks"
#pragma xmp device loop reduction(+:sum)
  for (long i = 0; i < iterations; i++) {
    double x = (double)i, y = 1;
    for (int k = 0; k < 256; k++) x = x * 0.999 + y, y = y * 0.5 + 0.25;
    sum += x;
  }
  return sum;
}

/* The best of a few calls that are long enough to time, and that the balancer has settled on. */
static double measure(void) {
  double best = 0;
  long iterations = 1024;
  for (int timed = 0; timed < 5;) {
    const double start = xmp_wtime();
    run(iterations);
    const double seconds = xmp_wtime() - start;
    if (timed == 0 && seconds < 0.01) {
      iterations *= 2;
      continue;
    }
    timed++;
    if ((double)iterations / seconds > best) best = (double)iterations / seconds;
  }
  return best;
}

void xmp_balanced_blocks(long n, int sizes[]) {
  const double speed = xmp_rt_measured_speed();
  xmp_rt_share_blocks(n, speed > 0 ? speed : measure(), sizes);
}
