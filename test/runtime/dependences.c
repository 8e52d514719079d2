// Strides, bounds and pointers decide at each launch whether iterations meet. Only if they do, the loop runs in order.
// RUN: gcc %s -o %t.serial -lm && %t.serial > %t.apart && %t.serial meet > %t.met
// RUN: export XMP_DEVICES=none XMP_CPU_WORKERS=2
// RUN: for kind in AFFINE GENERAL; do xmpcc -O1 --devices=none -Werror -D$kind %s -o %t -lm || exit 1; \
// RUN:   XMP_FALLBACK=error %t | diff - %t.apart || exit 1; \
// RUN:   %t meet 2> %t.errors | diff - %t.met || exit 1; \
// RUN:   sort -t: -k2 -n %t.errors | %diagnostics %s || exit 1; \
// RUN: done
#include <math.h>
#include <stdio.h>

enum { N = 48 };
static double a[N * N], b[N * N], square[N][N];
static int column[N * N];
#ifdef GENERAL
static double half = 0.5, *table[2] = {&half, &half};
#define HALF *table[i & 1]
#else
#define HALF 0.5
#endif

static void show(const char *what) {
  double sum = 0;
  for (int k = 0; k < N * N; k++) {
    sum += (a[k] + 3 * b[k] + 5 * square[k / N][k % N]) * (k % 11 + 1);
    a[k] = b[k] = square[k / N][k % N] = k % N == k / N ? 0 : k * 7 % 13 + 1;
    column[k] = k * 5 % N;
  }
  printf("%s %.6f\n", what, sum);
}

static void rows(int w, int length) {
// CHECK: dependences.c:[[@LINE+1]]: warning: this loop runs in order on one thread: one iteration writes an element of 'a' that another
#pragma xmp device loop
  for (int i = N - 1; i >= 0; i--)
    for (int j = 0; j < length; j++) a[(w < 0 ? N * N - N : 0) + i * w + j] = a[(w < 0 ? N * N - N : 0) + i * w + j] * HALF + i;
  show("rows");
}

static void strided(double *x, int stride) {
  double sum = 0;
// CHECK: dependences.c:[[@LINE+1]]: warning: {{.*}} writes an element of 'x'
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < N; i++) {
    x[i * stride] = x[i * stride] * HALF + i;
    sum += i;
  }
  x[1] += sum;
  show("strided");
}

static void mirrored(int reach) {
// CHECK: dependences.c:[[@LINE+1]]: warning: {{.*}} writes an element of 'square' that another writes
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      if (j <= i + reach) square[i][j] = square[j][i] = i * HALF - j;
  show("mirrored");
}

static void copy(double *to, const double *from, int count, int stride) {
// CHECK: dependences.c:[[@LINE+1]]: warning: {{.*}} writes an element of 'to' that another reads through 'from'
#pragma xmp device loop
  for (int i = 0; i < count; i++) to[i * stride] = from[i * stride] * HALF + 1;
}

// The mask is false where the subscript would leave `from`, for the array after it.
static void masked(double *to, const double *from, int count, int ahead) {
// CHECK: dependences.c:[[@LINE+1]]: warning: {{.*}} reads through 'from'
#pragma xmp device loop
  for (int i = 0; i < count; i++)
    if (column[i] < N) to[i] = from[i + ahead] * HALF;
  show("masked");
}

static void relax(double *to, const double *from, int n, int colour, int colours) {
// CHECK: dependences.c:[[@LINE+1]]: warning: {{.*}} reads through 'from'
#pragma xmp device loop
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      if ((i + j) % colours == colour) to[i * n + j] = (from[(i - 1) * n + j] + from[(i + 1) * n + j] + from[i * n + j + 1]) * HALF;
  show("relaxed");
}

static void checkered(double *u, int n, int colour, int step) {
// CHECK: dependences.c:[[@LINE+1]]: warning: {{.*}} writes an element of 'u' that another reads
#pragma xmp device loop
  for (int i = 1; i < n - 1; i++)
    for (int j = 1 + (i + colour) % 2; j < n - 1; j += step) u[i * n + j] = (u[(i - 1) * n + j] + u[(i + 1) * n + j]) * HALF;
  show("checkered");
}

static void eliminate(double *m, int n, int skipped) {
  for (int k = 0; k < 4; k++) {
// CHECK: dependences.c:[[@LINE+1]]: warning: {{.*}} writes an element of 'm' that another reads
#pragma xmp device loop
    for (int i = 0; i < n; i++) {
      if (i == k + skipped) continue;
      for (int j = k + 1; j < n; j++) m[i * n + j] -= m[i * n + k] * m[k * n + j] * HALF + 1;
    }
  }
  show("eliminated");
}

static void gather(double *y, const double *x) {
// CHECK: dependences.c:[[@LINE+1]]: warning: {{.*}} reads through 'x'
#pragma xmp device loop
  for (int i = 0; i < N; i++) y[i] = x[column[i]] * HALF;
  show("gathered");
}

// The pivot's row is stored again, unchanged. And the data may give each iteration a colour.
static void undecided(double *d, int n) {
  for (int k = 0; k < n; k++) {
#pragma xmp device loop
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) d[i * n + j] = fmin(d[i * n + j], 2 * HALF * (d[i * n + k] + d[k * n + j]));
  }
#pragma xmp device loop
  for (int i = 1; i < n - 1; i++)
    if (column[i] % 2 == 0) d[i] = (d[i * (n / N) - n / N] + d[i * (n / N) + n / N]) * HALF;
  show("undecided");
}

#ifdef AFFINE
// A launch that is called off has already made room for its last values, its locations and its section.
static void called_off(double *to, const double *from) {
  double last = 0, best = 0, bins[4] = {0};
  int where = 0;
#pragma xmp device loop reduction(firstmin:best/where/)
  for (int i = 0; i < N; i++) {
    to[i] = from[i] + 1;
    if (-to[i] < best) best = -to[i], where = i;
  }
#pragma xmp device loop reduction(+:bins[0:3])
  for (int i = 0; i < N; i++) {
    last = to[i] = from[i] * 2;
    bins[column[i] % 3] += last;
  }
  printf("%g %g %d %g\n", last, best, where, bins[1]);
}
#else
static void called_off(double *to, const double *from) {
  double last = 0, best = 0, bins[4] = {0};
  int where = 0;
  for (int i = 0; i < N; i++)
    if (-(to[i] = from[i] + 1) < best) best = -to[i], where = i;
  for (int i = 0; i < N; i++) bins[column[i] % 3] += last = to[i] = from[i] * 2;
  printf("%g %g %d %g\n", last, best, where, bins[1]);
}
#endif

int main(int argc, char **argv) {
  const int meet = argc > 1;
  show("start");
  rows(N, N), rows(-N, N), rows(7, 7 + meet), rows(meet ? 0 : 1, 1);
  strided(b, 3), strided(b, !meet);
  mirrored(0), mirrored(meet), mirrored(meet * N);
  // Short launches follow each other, with other pointers each time.
  for (int round = 0; round < 300; round++) {
    double *const x = a + round;
    copy(x, x, 40, 1), copy(x + 40, x, 40, 1), copy(x + 1, x, 40, 2);
    copy(x + (round % 7 == 6 && meet ? 1 : 50), x, 40, 1), copy(x, x + (meet ? 39 : 40), 40, 1);
  }
  show("copied");
  for (int k = 95; k < 100; k++) column[k] = N;
  masked(a + 100, a, 100, 5), masked(a + meet, a, 100, 0);
  relax(a, b, N, 0, 1), relax(a, a, N, 1, 2), relax(a, a, N, 2, 3), relax(a, a, N, 0, 2 - meet);
  checkered(a, N, 0, 2), checkered(a, N - 1, 1, 2 - meet);
  eliminate(a, N, 0), eliminate(a, N, meet);
  gather(a + N, a), gather(a, meet ? a : b);
  undecided(a, N);
  if (!meet) called_off(a, b);
  // Its warnings differ between the two builds.
  if (meet && freopen("/dev/null", "w", stderr)) called_off(a + 1, a);
  return argv == 0;
}
