/* Host code between device loops sees their results and they see its writes, however it reaches the data. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 211
double a[N], b[N], *kept;
struct { double *data; } holder;

static void twice(void) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) b[i] = 2 * a[i] + b[i] / 8;
}

static double add(int n, double *to, const double *from, double ratio) {
  double sum = 0;
#pragma xmp device loop ratio(ratio)  reduction(+:sum)
  for (int i = 0; i < n; i++) sum += to[i] += from[i] * 0.5;
  return sum;
}

static double peek(int at) { return b[at]; }
static void poke(double *where) { *where += 1; }
static int descending(const void *x, const void *y) { return (*(const double *)x < *(const double *)y) - (*(const double *)x > *(const double *)y); }

static double on_stack(double seed) {
  double own[N];
  for (int i = 0; i < N; i++) own[i] = seed + i;
  add(N, own, a, 0.5);
  return own[0] + own[N - 1];
}

int main(void) {
  double seen = 0;
  for (int i = 0; i < N; i++) a[i] = i % 13;
  kept = a;
  holder.data = b;
  void (*indirect)(void) = twice;

  for (int step = 0; step < 12; step++) {
    twice();
    switch (step % 6) {
      case 0: seen += peek(N - 1); break;
      case 1: kept[N - 2] += b[N - 3]; break;
      case 2: poke(&a[N - 1]); break;
      case 3: memcpy(a + 100, b + 150, 40 * sizeof *a); break;
      case 4: qsort(b, N, sizeof *b, descending); break;
      default: holder.data[N - 5] = seen / 16, indirect();
    }
    seen += add(N, a, b, step / 11.0) / 1000;
    for (int i = 0; i < N; i++) a[i] /= 3;
  }
  while (b[N - 1] < 1e3) add(N, b, b, 0.6), a[0] += 1;

  for (int round = 0; round < 4; round++) {
    const int n = N - 60 * round;
    double *x = calloc(n, sizeof *x), *y = calloc(n, sizeof *y);
    for (int step = 0; step < 3; step++) {
      add(n, x, a, 0.7);
      add(n - 2, y + 1, x + 2, 0.3);
      double *swap = x;
      x = y, y = swap;
    }
    seen += x[n - 2] + y[n - 1] + on_stack(round);
    free(x);
    free(y);
  }

  double own[N] = {0};
#pragma xmp device replicate (a, own, kept[0:N])
  for (int step = 0; step < 4; step++) {
    add(N, own, a, 0.6);
    own[N - 1] += 1;
    add(N, a, own, 0.6);
#pragma xmp device replicate_sync out (a)
    indirect();
    qsort(kept, N, sizeof *a, descending);
#pragma xmp device replicate_sync in (a)
    seen += own[N - 2];
  }

  for (int i = 0; i < N; i++) seen += (a[i] + b[i] + own[i]) * (i % 7);
#pragma xmp nodes p[*]
#pragma xmp task on p[0]
  printf("%.10e\n", seen);
  return 0;
}
