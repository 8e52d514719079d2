/* One program in the oldest and the newest C and C++, with the system's headers left as they are.
RUN: gcc %s -lm -o %t.serial && %t.serial > %t.expected
RUN: for standard in gnu89 c99 c23; do \
RUN:   xmpcc --no-cuda -std=$standard -Wall -Wextra -Werror %s -o %t && %mpirun 2 %t | diff - %t.expected || exit; done
RUN: xmpcc --no-cuda -std=gnu89 -pedantic -Werror -c %s -o %t.o
RUN: for standard in c++11 c++20; do \
RUN:   xmpc++ --no-cuda -std=$standard -Wall -Wextra -Werror %s -o %t && %mpirun 2 %t | diff - %t.expected || exit; done
*/
#include <assert.h>
#include <complex.h>
#include <fenv.h>
#include <immintrin.h>
#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <tgmath.h>
#include <wchar.h>

#if __STDC_VERSION__ >= 202311L
constexpr int kSize = 10;
#define SECOND_INDEX auto
#else
enum { kSize = 10 };
#define SECOND_INDEX int
#endif

static double a[kSize][kSize];
#pragma xmp nodes p[*]
#pragma xmp template t[kSize]
#pragma xmp distribute t[block] onto p
#pragma xmp align a[*][j] with t[j]

int main(void) {
  int i, j, where = 0;
  SECOND_INDEX count = 0;
  double sum = 0, most = 0;
#pragma xmp device loop on t[j] reduction(+:count)
  for (j = 0; j < kSize; j++)
    for (i = 0; i < kSize; i++) count += (a[i][j] = i * j % 7) > 2;
#pragma xmp loop on t[j] reduction(+:sum) reduction(firstmax:most/where/)
  for (j = 0; j < kSize; j++) {
    assert(a[3][j] >= 0);
    sum += sqrt(a[3][j]);
    if (a[3][j] > most) most = a[3][j], where = j;
  }
#pragma xmp task on p[0]
  printf("%d %.6f %d\n", count, sum, where);
  return 0;
}
