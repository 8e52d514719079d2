// Loops that nodes share give the serial answer as host code too.
// RUN: xmpcc -w -O1 --no-cuda %s %S/Inputs/replacement.c -o %t
// RUN: gcc %s %S/Inputs/replacement.c -o %t.serial && %t.serial > %t.expected
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %mpirun 3 %t | diff - %t.expected
// RUN: XMP_DEVICES=none %mpirun 5 %t | diff - %t.expected
// Only one node can keep the order of iterations that depend on each other.
// RUN: %t.serial chain > %t.expected && XMP_DEVICES=none %mpirun 1 %t chain | diff - %t.expected
// RUN: XMP_DEVICES=none not %mpirun 2 %t chain 2>&1 | FileCheck %s
// Nor can nodes tell what a NaN leaves, if the next node's updates may or may not replace it, or if one falls back.
// RUN: XMP_DEVICES=none not %mpirun 2 %t mixed forms 2>&1 | FileCheck --check-prefix=MIXED %s
// RUN: XMP_DEVICES=none not %mpirun 2 %t one falls back 2>&1 | FileCheck --check-prefix=FALLEN %s
#include <math.h>
#include <stdio.h>
#include <string.h>

#define N 30
int a[N], dealt[N], i, j, scale, seen = 7, row[3];
#pragma xmp nodes p[*]
#pragma xmp template t[N], c[N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic] onto p
#pragma xmp align a[i] with t[i]
#pragma xmp align dealt[i] with c[i]
#pragma xmp shadow a[4]
int source_term(int k), large[40000];

static void leave(int *where, int value) { *where = value; }

__attribute__((constructor)) static void fill(void) {
#pragma xmp device loop on t[k]
  for (int k = 0; k < N; k++) a[k] = k * k % 11;
}

static void see(int k) { seen = k; }

static int *const left[] = {&i, &j, &scale, &seen, row, row + 1, row + 2};

static void show(const char *what, long x, long y, long z) {
#pragma xmp task on p[0]
  printf("%s: %ld %ld %ld, %d %d %d %d, %d %d %d\n", what, x, y, z, *left[0], *left[1], *left[2], *left[3], *left[4],
         *left[5], *left[6]);
}

#define MAX(x, y) ((x) > (y) ? (x) : (y))
static float smaller(float x, float y) { return x < y ? x : y; }

// These updates forget what came before a NaN, on whichever node it is.
static void extremes(int bad) {
  static double terms[N];
  for (int k = 0; k < N; k++) terms[k] = k == bad ? NAN : (N - k) * 3 + k % 4 * 5;
  double top = bad < 0 ? NAN : 1000, dealt_top = 0, pair[2] = {0, 0};
  float bottom = -1;
#pragma xmp device loop on t[k] reduction(max:top, pair) reduction(min:bottom)
  for (int k = 0; k < N; k++) {
    top = MAX(MAX(top, terms[k]), a[k]);
    pair[k % 2] = MAX(pair[k % 2], terms[k]);
    bottom = smaller(bottom, terms[k]);
  }
#pragma xmp device loop on c[k] reduction(max:dealt_top)
  for (int k = N - 1; k >= 0; k--)
    if (!(-terms[k] + 200 <= dealt_top)) dealt_top = -terms[k] + 200;
  double host_top = bad < 0 ? NAN : 1000;
  float host_bottom = -1;
  double nested = 1000, negated = 1000;
#pragma xmp loop on t[k] reduction(max:negated)
  for (int k = 0; k < N; k++)
    if (!(terms[k] <= negated)) negated = terms[k];
#pragma xmp loop on t[k] reduction(max:nested)
  for (int k = 0; k < N; k++) nested = MAX(MAX(nested, terms[k]), a[k]);
#pragma xmp loop on t[k] reduction(max:host_top)
  for (int k = 0; k < N; k++) host_top = MAX(host_top, terms[k]);
#pragma xmp loop on t[k] reduction(min:host_bottom)
  for (int k = N - 1; k >= 0; k--)
    if (k != 5) host_bottom = smaller(host_bottom, -terms[k]);
#pragma xmp task on p[0]
  printf("in host code: %g %g %g %g\n", fabs(negated), nested, host_top, fabs(host_bottom));
#pragma xmp task on p[0]
  printf("extremes: %g %g %g %g %g\n", top, pair[0], fabs(pair[1]), fabs(bottom), fabs(dealt_top));
}

static double highest;
static void raise_to(double *top, double x) {
  if (*top > x) return;
  *top = x;
}
static void observe(double x) { raise_to(&highest, x); }
static double keeping(double x, double y) { return isnan(x) || x > y ? x : y; }
static double scaled(double x) { return 2 * x; }

// However the update is spelled.
static void spellings(int bad) {
  static double terms[N];
  for (int k = 0; k < N; k++) terms[k] = k == bad ? NAN : (N - k) * 3 + k % 4 * 5;
  struct { double top; } record = {1000};
  double otherwise = 1000, passed = 1000, relayed = 1000, kept = 0, twice = 1000, mixed = 1000, bins[3] = {1000, 1000, NAN};
  highest = 1000;
#pragma xmp loop on t[k] reduction(max:otherwise, passed, highest, record.top, relayed, kept, twice, bins, mixed)
  for (int k = 0; k < N; k++) {
    if (otherwise > terms[k]) {
    } else {
      otherwise = terms[k];
    }
    raise_to(&passed, terms[k]);
    observe(terms[k]);
    record.top = MAX(record.top, terms[k]);
    double own = relayed;
    for (int m = 0; m < 2; m++) own = MAX(own, m == 0 ? terms[k] : a[k]);
    relayed = own;
    kept = keeping(kept, terms[k]);
    twice = MAX(MAX(twice, scaled(terms[k])), scaled(a[k]));
    bins[k % 3] = MAX(bins[k % 3], terms[k]);
    mixed = MAX(mixed, k % 30 == 29 || k % 10 == 9 || k % 6 == 5 ? 0 : terms[k]);
    if (a[k] > mixed) mixed = a[k];
  }
#pragma xmp task on p[0]
  printf("spellings: %g %g %g %g %g %g %g %g %g %g %g\n", fabs(otherwise), fabs(passed), fabs(highest), fabs(record.top), relayed, fabs(kept),
         twice, fabs(bins[0]), fabs(bins[1]), fabs(bins[2]), mixed);
}

static void refuse(int falls_back) {
  static double terms[N], out[N];
  double top = 0;
  terms[N / 2 - 1] = NAN;
  if (falls_back) {
// FALLEN: shared_in_order.c:[[@LINE+1]]: error: a NaN has reached an update
#pragma xmp device loop on t[k] reduction(max:top)
    for (int k = 0; k < N; k++) {
      out[k < N / 2 ? k / 2 : k] = k;
      top = MAX(top, terms[k]);
    }
  }
// MIXED: shared_in_order.c:[[@LINE+1]]: error: a NaN has reached an update
#pragma xmp loop on t[k] reduction(max:top)
  for (int k = 0; k < N; k++) {
    if (a[k] > top) top = a[k];
    top = MAX(top, terms[k]);
  }
  printf("%g %g\n", top, out[0]);
}

int main(int argc, char **argv) {
  int level = 5, kept = 5, any = 6, state[4], *tail = state + 3, *const last = tail;
#pragma xmp device loop on t[k] reduction(max:level, kept) reduction(||:any)
  for (int k = 0; k < N; k++) {
    if (k == 17) level = 2;
    if (a[k] > 100) kept = 1, any = 1;
  }
  show("constants", level, kept, any);

  long total = 0;
  // Only the first round falls back.
  for (int round = 0; round < 2; round++, tail = &level) {
#pragma xmp device loop on t[k] reduction(+:total)
    for (int k = 0; k < N; k++) {
      for (int m = 0; m < 4; m++) state[m] = a[k] + m + k + round;
      total += state[0] * *tail;
    }
    show("alias", total, *last, 0);
  }

  // The last write to `seen` gives it the value that its node has already.
#pragma xmp device loop on t[i]
  for (i = 0; i < N; i++) {
    scale = source_term(i) * 2;
    for (j = 0; j < 3; j++)
      if (i < 10 * j + 5) row[j] = scale + j;
    if (i == 2 || i == 27) see(i == 2 ? 1 : 7);
  }
  show("unseen", 0, 0, 0);

#pragma xmp device loop on c[i]
  for (i = N - 1; i > 3; i--) {
    scale = source_term(i);
    dealt[i] = scale;
  }
  show("descending", 0, 0, 0);

  int sized[argc + 3];
#pragma xmp device loop on c[k]
  for (int k = 0; k < N - 2; k++) {
    for (int m = 0; m < 30000; m++) large[m] = source_term(k) + m;
    for (int m = 0; m < 4; m++) sized[m] = large[m] * 2;
    if (k % 4 == 1) large[39999] = k;
  }
  show("large", large[29999], large[39999], sized[3]);

  int latest = -1, found = -1, inner;
#pragma xmp device loop on t[k]
  for (int k = 0; k < N; k++) {
    latest = a[k] + k;
    for (inner = 0; inner < k % 7; inner++)
      if (latest % 9 == inner) found = k;
  }
  show("read by name", latest, found, inner);
  // No kernel takes this one, since it follows a table of rows.
  int *rows[] = {row, large}, last_read = 0;
#pragma xmp device loop on t[k]
  for (int k = 0; k < N; k++)
    for (inner = 0; inner < 3; inner++)
      if (k < N - 7) last_read = rows[k % 2][inner] + a[k];
  show("read by name, in order", last_read, inner, 0);
  int raised = 0;
#pragma xmp device loop on t[k]
  for (int k = 0; k < N; k++)
    if (rows[0][0] * 0 + k == 17) raised = 1;
  int noted = -1, exponent = 0, copied = 0;
  char text[16] = "";
  const char *message = "none";
#pragma xmp device loop on t[k]
  for (int k = 0; k < N; k++)
    if (k % 9 == 1 && k < 25) {
      leave(&noted, k), frexp(k, &exponent), memcpy(&copied, &k, sizeof k), sprintf(text, "%d", 25 - k);
      message = k > 12 ? "late" : "early";
    }
  show(text, raised, noted, exponent);
  show(message, copied, 0, 0);

  for (int bad = -1; bad < N; bad += bad < 0 ? 1 : 9) extremes(bad), spellings(bad);
  extremes(N - 1), spellings(N - 1);
  if (argc > 2) refuse(argc > 3);

  if (argc == 2) {
// CHECK: shared_in_order.c:[[@LINE+1]]: error: the iterations over 'k' are not independent
#pragma xmp device loop on t[k]
    for (int k = 0; k < 20 + argc; k++) a[k + 4] += a[k];
    total = 0;
#pragma xmp loop on t[k] reduction(+:total)
    for (int k = 0; k < N; k++) total += a[k];
    show("chain", total, 0, 0);
  }
  return argv == 0;
}
