/* Loops in SIMD lanes: masks, loops that data ends, gathers, maths and updates, at sizes that leave remainders. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 203
#define WIDE 301
#define SHORT 19
struct body { float x, y, z; };
struct record { double value; int key; short flags[2]; };

static struct body bodies[N];
static struct record records[N];
static double in[N], out[N], rows[N][WIDE], narrow[N][SHORT], weights[WIDE];
static unsigned words[N];
static unsigned char bytes[N];
static int counts[N], order[N];

#pragma xmp nodes p[*]

static void show(const char *title) {
  double real = 0;
  unsigned whole = 0;
  for (int i = 0; i < N; i++) {
    real += out[i] * (1 + i % 7);
    whole = whole * 31 + words[i] + bytes[i];
  }
#pragma xmp task on p[0]
  printf("%s %.9e %u\n", title, real, whole);
}

static unsigned first_factor(unsigned n) {
  for (unsigned a = 2; a < 9; a++)
    for (unsigned b = a; b < 40; b++) {
      if (a * b > n) break;
      if ((a ^ b) == 5) continue;
      if (a * b == n) return a * 100 + b;
    }
  return 1;
}

static void control(void) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    unsigned n = i + 1, steps = 0;
    while (n != 1) {
      n = n % 2 ? 3 * n + 1 : n / 2;
      if (++steps > 90) break;
    }
    words[i] = steps + first_factor(i);
  }
  show("exits");
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    unsigned recent[6] = {0};
    for (int k = counts[i]; k > i % 3; k -= 1 + i % 2)
      for (int slot = 0; slot < 6; slot++) recent[slot] = recent[slot] * 5 + k + slot * words[i];
    if (i % 5 != 0) words[i] = recent[1] ^ recent[5];
    if (i & 2) bytes[i] += recent[2];
  }
  show("counts");
}

/* The masked lanes would divide by zero, or reach far outside the array. */
static void guards(const double *some, int n, long far) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    out[i] = i < n && some[i] > 0.5 ? sqrt(some[i]) / (1 + in[i]) : 0.25;
    if (counts[i] != 0) words[i] = (i - 100) / counts[i] + (i - 100) % counts[i] + (words[i] | 1u << 31) % counts[i];
    const long at = i % 4 == 0 ? far : order[i];
    if (at < N) out[i] += sqrt(1 + in[at]);
  }
  show("guards");
}

static void gathers(int n) {
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    out[i] = sqrt(bodies[i].x * bodies[i].y + bodies[order[i]].z) + records[i].value / (1 + records[i].flags[1]) +
             sqrt(in[(i + n - 2) % n] + in[i < N - 1 ? i + 1 : i]) + weights[i / 2];
  show("gathers");
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    double along = 0, nearest = 1e9;
    for (int k = 1; k < n + 90; k++) along += rows[i][k] * weights[k];
    for (int c = 0; c < 11; c++) {
      double distance = 0;
      for (int d = 0; d < SHORT; d++) distance += (narrow[i][d] - weights[c + d]) * (narrow[i][d] - weights[c + d]);
      if (distance < nearest) nearest = distance;
    }
    for (int k = 0; k < n - 200; k++) along += narrow[i][k];
    out[i] = along + nearest;
  }
  show("rows");
}

static void maths(void) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    const double x = in[i];
    out[i] = exp(-x) + pow(1 + x, 1.5) + pow(x, 2) + atan2(x, 2) + erfc(x) + cbrt(x) + (x > 0.3 ? log(x - 0.3) : tanh(x));
    words[i] = (int)log2(1 << i % 30) + (int)log10(pow(10, i % 9) * (1 + 1e-9));
  }
  show("maths");
  double sum = 0;
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < N; i++) sum += sinf(bodies[i].x) + expf(-bodies[i].y);
#pragma xmp task on p[0]
  printf("%.2f\n", sum);
}

static void updates(void) {
  int bins[7] = {0};
  double sums[5][3] = {{0}}, largest[4] = {0};
#pragma xmp device loop reduction(+:bins, sums) reduction(max:largest)
  for (int i = 0; i < N; i++) {
    const double level = 3 * exp(in[i]) * sqrt(1 + in[i]);
    if (level < 9) bins[order[i] % 7] += 2;
    bins[0] += 1;
    for (int d = 0; d < 3; d++) sums[counts[i] % 5][d] += level * narrow[i][d];
    if (level > largest[i % 4]) largest[i % 4] = level;
  }
#pragma xmp task on p[0]
  printf("%d %d %.9e %.9e %.9e\n", bins[0], bins[6], sums[0][0], sums[4][2], largest[3]);
}

int main(void) {
  double *some = malloc(37 * sizeof *some);
  for (int k = 0; k < WIDE; k++) weights[k] = k * 5 % 17 / 8.0;
  for (int i = 0; i < N; i++) {
    in[i] = i * 37 % 101 / 101.0;
    if (i < 37) some[i] = in[i];
    counts[i] = i * 11 % 23;
    order[i] = i * 16 % N;
    bodies[i] = (struct body){i % 7, i % 5, i % 3};
    records[i] = (struct record){i, -i, {1, i % 9}};
    for (int k = 0; k < WIDE; k++) rows[i][k] = (i + 3 * k) % 13;
    for (int k = 0; k < SHORT; k++) narrow[i][k] = (i * k + k) % 7;
  }
  control();
  guards(some, 37, 1L << 40);
  gathers(N);
  maths();
  updates();
  free(some);
  return 0;
}
