/* Macros that hold several statements, loop headers, whole functions, or two uses of one argument. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#define N 120
double g[N], rows[N][6], flat[N][6], seen;
int shape[2] = {N, 6};

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align rows[i][*] with t[i]

static void step(void) {
  long xmp__trips = 3; /* Generated code would choose this name too. */
#pragma xmp device loop
  for (long i = 0; i < N + 3 - xmp__trips; i++) g[i] += i;
}

#define CYCLE step(); seen += g[N - 1]
#define TIMED(statements) before = seen; statements; seen += before
#define REPEAT(k, times) for (int k = 0; k < (times); k++)
#define DEFINE(name, by) static void name(void) { step(); g[N - 2] *= by; step(); }
DEFINE(doubling, 2)

int main(int argc, char **argv) {
  double before = argv[0] == NULL;
  CYCLE;
  TIMED(step(); seen += g[N - 3]);
  REPEAT(k, 3) {
    step();
    if (k == argc) seen += g[N - 4];
    switch (k) {
      case 0: doubling(); break;
      case 1: CYCLE; break;
      default: seen += g[N - 2];
    }
  }

#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++) {
    double own[6], *walker = rows[i];
    memset(own, 0, sizeof own);
    own[i % 6] = g[i];
    memcpy(rows[i], own, sizeof rows[i]);
    for (int k = 0; k < 6; k++) *walker++ += k;
  }
#pragma xmp device loop
  for (int at = 0; at < N * 6; at++) flat[at / 6][at % 6] += at % shape[1];

#pragma xmp loop on t[i] reduction(+:seen)
  for (int i = 0; i < N; i++) {
    assert(rows[i][5] >= 5);
    seen += rows[i][i % 6] * flat[i][i % 5];
  }
#pragma xmp task on p[0]
  printf("%.1f\n", seen);
  return 0;
}
