// Where the data decide whether iterations meet, each launch finds out. Every loop runs twice: with data that
// keep its iterations apart, and with data that do not.
// RUN: gcc -w %s -o %t.serial && %t.serial > %t.apart && %t.serial meet > %t.meet
// RUN: xmpcc --no-cuda --verify-ir -Werror %s -o %t
// RUN: XMP_FALLBACK=error XMP_DEVICES=none XMP_CPU_WORKERS=2 %t | diff - %t.apart
// RUN: XMP_FALLBACK=error XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %t | diff - %t.apart
// RUN: XMP_DEVICES=none XMP_CPU_WORKERS=2 %t meet 2> %t.errors | diff - %t.meet
// RUN: FileCheck %s < %t.errors
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %t meet 2> %t.errors | diff - %t.meet
// RUN: FileCheck %s < %t.errors
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 4096, SIDE = 64 };
static long a[N], grid[SIDE][SIDE], *rows[SIDE];
static int from[N], start[N + 1], column[2 * N], colour[N];
static struct body { long place, force; struct body *up; } bodies[N];

static void show(const char *what) {
  unsigned long sum = 0;
  for (int i = 0; i < N; i++) {
    sum = sum * 31 + a[i] + grid[i / SIDE][i % SIDE] + bodies[i].force;
    a[i] = grid[i / SIDE][i % SIDE] = bodies[i].place = i * 37 % 101 + 1;
  }
  printf("%s %lx\n", what, sum);
}

static void gathers(int meet) {
  // The second call of each must not go by the first one's verdict.
  for (int call = 0; call < 2; call++) {
    for (int i = 0; i < N; i++) from[i] = N / 2 + i * 7 % (N / 2);
    if (meet && call == 1) from[N / 2 - 1] = 5, from[9] = 8;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} writes an element of 'a' that another uses
#pragma xmp device loop
    for (int i = 0; i < N / 2; i++) a[i] += 3 * a[from[i]];
    show("gathered");
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} may use one element of 'a'
#pragma xmp device loop
    for (int i = 0; i < N / 2; i++) {
      assert(from[i] >= 0);
      a[i] += 3 * a[from[i]];
    }
    show("gathered generally");
  }
  const int partner = meet ? 1 : N / 2;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'a' that another uses
#pragma xmp device loop
  for (int i = 0; i < N / 2; i++) a[i] = 2 * a[i ^ partner] + 1;
  show("paired");
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    if (bodies[from[i]].place > 9) bodies[i].force += bodies[from[i]].place;
  show("members");
}

static void colours(int meet, long *x) {
  for (int i = 0; i < N; i++) colour[i] = (meet && i > 3000 ? i / 2 : i) % 2;
  for (int c = 0; c < 2; c++) {
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'x' that another uses
#pragma xmp device loop
    for (int i = 1; i < N - 1; i++)
      if (colour[i] == c) x[i] = x[i - 1] + x[i + 1];
  }
  show("coloured");
  // Only the inner iterations meet.
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'grid' that another uses
#pragma xmp device loop (i, j)
  for (int i = 0; i < SIDE; i++)
    for (int j = 1; j < SIDE; j++)
      if (colour[i * SIDE + j]) grid[i][j] += grid[i][j - 1];
  show("coloured rows");
  for (int i = 0; i < N; i++) x[i] = meet ? i % 100 - i % 7 * 20 : i;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'x' that another uses
#pragma xmp device loop
  for (int i = 1; i < N; i++)
    if (x[i - 1] > x[i]) x[i] = x[i - 1];
  show("running maximum");
}

static void sparseRows(int meet, long *x) {
  for (int i = 0; i <= N; i++) start[i] = 2 * i;
  for (int i = 0; i < N; i++) column[2 * i] = meet ? i / 2 : i / 4, column[2 * i + 1] = N - 1 - i % 9;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'x' that another uses
#pragma xmp device loop
  for (int i = N / 4; i < 3 * N / 4; i++)
    for (int k = start[i]; k < start[i + 1]; k++) x[i] += x[column[k]];
  show("swept");
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} may use one element of 'x'
#pragma xmp device loop
  for (int i = N / 4; i < 3 * N / 4; i++) {
    long sum = 0;
    assert(start[i] >= 0);
    for (int k = start[i]; k < start[i + 1]; k++) sum += x[column[k]];
    x[i] = sum;
  }
  show("swept generally");
}

static void tables(int meet) {
  for (int i = 0; i < SIDE; i++) rows[i] = grid[i];
  const int shift = meet ? 0 : 1;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} may use one element of 'rows'
#pragma xmp device loop
  for (int i = 1; i < SIDE - 1; i++)
    for (int j = i * shift % 2; j < SIDE; j += 2) rows[i][j] += rows[i - 1][j] + rows[i + 1][j];
  show("red and black");
  for (int k = 0; k < SIDE; k++) {
#pragma xmp device loop
    for (int i = 0; i < SIDE; i++)
      for (int j = 0; j < SIDE; j++)
        rows[i][j] = rows[i][j] < rows[i][k] + rows[k][j] ? rows[i][j] : rows[i][k] + rows[k][j];
  }
  show("paths by rows");
}

static void links(int meet, struct body *same) {
  for (int i = 0; i < N; i++) from[i] = meet && i > 0 ? i - 1 : N - 1, bodies[i].up = &bodies[from[i]], bodies[i].force = 1;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} may use one element of 'bodies'
#pragma xmp device loop
  for (int i = 0; i < N - 1; i++) bodies[i].force += bodies[i].up->force;
  show("linked");
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} may use one element of
#pragma xmp device loop
  for (int i = 0; i < N - 1; i++) a[i] += *(from[i] > 0 ? &a[from[i]] : &grid[0][0]);
  show("chosen");
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'bodies' that another reads through 'same'
#pragma xmp device loop
  for (int i = 0; i < N - 1; i++)
    if (bodies[i].up != NULL) bodies[i].force += same[from[i]].force;
  show("by two names");
  colour[10] = meet;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} may use one element of 'rows'
#pragma xmp device loop
  for (int i = 1; i < SIDE; i++)
    if (colour[i])
      for (int j = 0; j < SIDE; j++) rows[i][j] += rows[i - 1][j];
  show("masked rows");
}

static void scatters(int meet) {
  for (int half = 1; half < 8; half *= 2) {
    const int tested = meet ? 8 : half;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'a' that another uses
#pragma xmp device loop
    for (int i = 0; i < N; i++)
      if ((i & tested) == 0) {
        const long low = a[i], high = a[i | half];
        a[i] = low + high, a[i | half] = low - high;
      }
  }
  show("butterflies");
  // However it is spelled, an update becomes atomic, and stays parallel.
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    const int bin = from[i] % 16;
    const long old = a[bin];
    a[from[i] % 16] = old + i;
  }
  show("counted");
}

static void pivots(int meet, long *flat, int n) {
  if (meet) grid[40][40] = -1;
  for (int k = 0; k < 42; k++) {
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'grid' that another reads
#pragma xmp device loop (i, j)
    for (int i = 0; i < SIDE; i++)
      for (int j = 0; j < SIDE; j++)
        if (grid[i][k] + grid[k][j] < grid[i][j]) grid[i][j] = grid[i][k] + grid[k][j];
  }
  show("paths");
  if (meet) grid[9][9] = -1;
  for (int k = 0; k < 11; k++) {
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'flat' that another reads
#pragma xmp device loop
    for (int i = n - 1; i >= 2; i--)
      for (int j = 0; j < n; j++) {
        const long through = flat[i * n + k] + flat[k * n + j];
        flat[i * n + j] = through < flat[i * n + j] ? through : flat[i * n + j];
      }
  }
  show("flat paths");
}

// Temporaries from outside, which are read later. An inner loop sets them in all iterations, or in none.
long temporary;
static void lastValues(int length) {
#pragma xmp device loop
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < length; j++) {
      temporary = rows[i][j] + i;
      if (temporary > 50) temporary -= 50;
      rows[i][j] = 2 * temporary;
    }
  printf("%ld ", temporary);
  int counter;
#pragma xmp device loop
  for (int i = 0; i < SIDE; i++)
    for (counter = length; counter > 0; counter--) rows[i][counter] = temporary = counter;
  printf("%ld ", temporary);
  for (int i = 0; i < N; i++) from[i] = i * 5 % N;
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < length; j++) a[from[i]] = temporary = i + j;
  printf("%ld ", temporary);
  show("last values");
}

// A private variable may also be reached through a pointer, or through a table of them.
static void aliases(int meet, int length) {
  long own = 5, listed = 5, *alias = meet ? &own : a, *table[SIDE], sum = 0;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} 'own'
#pragma xmp device loop reduction(+ : sum)
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < length; j++) own = rows[i][j], sum += *alias + own;
  for (int i = 0; i < SIDE; i++) table[i] = meet && i == 9 ? &listed : &a[i];
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} a pointer may lead to a private variable, such as 'listed'
#pragma xmp device loop reduction(+ : sum) private(listed)
  for (int i = 0; i < SIDE; i++) listed = rows[i][0], sum += *table[i] + listed;
  printf("%ld %ld\n", sum, own);
}

// No general kernel can keep a value that only some iterations set, so none makes these updates atomic.
static void updates(int meet) {
  long latest = 0;
  for (int i = 0; i < N; i++) from[i] = meet ? i / 2 : N - 1 - i;
// CHECK: data_order.c:[[@LINE+1]]: warning: {{.*}} writes an element of 'a' that another uses
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    a[from[i]] += i;
    if (i % 7 == 3) latest = i;
  }
  printf("%ld ", latest);
  show("updated");
}

int main(int argc, char **argv) {
  const int meet = argc > 1;
  show("start");
  gathers(meet);
  colours(meet, a);
  sparseRows(meet, a);
  tables(meet);
  links(meet, meet ? bodies : calloc(N, sizeof *bodies));
  scatters(meet);
  pivots(meet, grid[0], SIDE);
  lastValues(3);
  lastValues(0);
  aliases(meet, 3);
  updates(meet);
}
