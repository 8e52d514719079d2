/* The corners of C: loops at the ends of their types, the order of evaluation, NaNs and complex infinities. */
#include <complex.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#define N 67
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SHOW(...) _Pragma("xmp task on p[0]") printf(__VA_ARGS__)
static double x[N];
static size_t first[N], end[N];
static long out[N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static void loops(int one) {
  const uint64_t half = (1UL << 63) * one, seed = 0x9E3779B97F4A7C15u + one;
  const size_t ten = 9 + one;
  const long top = LONG_MAX * one;
  long sums[6] = {0};
  for (int i = 0; i < N; i++) first[i] = i % 3 ? (size_t)i / 2 : SIZE_MAX, end[i] = i % 3 ? (size_t)i : 0;
#pragma xmp device loop reduction(+:sums)
  for (int i = 0; i < N; i++) {
    for (uint64_t k = seed; k < seed + 8; k++) sums[0] += k & 255;
    for (uint64_t k = half - i; k <= half + 3; k += 2) sums[0] += k >> 60;
    for (uint64_t k = half + i; k > half - 5; k -= 3) sums[1] += k % 7;
    for (size_t k = 0; k <= first[i]; k++) {
      if (k * k > 100) break;
      sums[2]++;
    }
    for (size_t k = first[i]; k < end[i]; k++) sums[3] += (long)x[k];
    for (size_t k = i - 3; k < ten; k++) sums[3] += (long)x[k];
    for (size_t k = ten; k > (size_t)i - 1; k--) sums[4] += (long)x[k];
    for (long k = 0; k <= top; k++) {
      if (k > i) break;
      sums[5]++;
    }
    for (long k = top - i; k < top; k++) sums[5] += k & 3;
  }
  SHOW("%ld %ld %ld %ld %ld %ld\n", sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]);

  long sum = 0;
#pragma xmp device loop
  for (long i = top - 37; i < top; i++) out[i - (top - 37)] = i & 255;
#pragma xmp device loop reduction(+:sum)
  for (uint64_t i = half + 20; i > half - 21; i--) sum += (i >> 62) + out[i % 37];
#pragma xmp device loop reduction(+:sum)
  for (size_t i = one - 4; i < ten; i++) sum += (long)x[i];
#pragma xmp device loop (i, j) reduction(+:sum)
  for (unsigned char i = 255; i > 200; i--)
    for (int j = INT_MAX; j > INT_MAX - 9; j -= 2) sum += i ^ (j & 7);
  SHOW("%ld\n", sum);
}

static unsigned draw(unsigned *state) { return (*state = *state * 1664525u + 1013904223u) % 100; }
static unsigned point(unsigned a, unsigned b, unsigned c) { return 10000 * a + 100 * b + c; }

static void order(void) {
  long sum = 0;
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < N; i++) {
    unsigned state = i, cells[4] = {0};
    sum += point(draw(&state), draw(&state), draw(&state));
    sum += (long)fdim(draw(&state), draw(&state));
    cells[draw(&state) % 4] = point(1, draw(&state), 2);
    cells[draw(&state) % 4] += draw(&state);
    cells[draw(&state) % 4] = draw(&state) + 1;
    sum += cells[0] + 2 * cells[1] + 3 * cells[2] + (long)(-1.0 * i + (int)(draw(&state) - draw(&state)));
  }
  SHOW("%ld\n", sum);
}

static double larger(double a, double b) {
  if (b > a) return b;
  return a;
}

static void extremes(void) {
  double none = NAN, least = NAN, flagged = 0, stuck = NAN, macro = NAN, empty = NAN, best = NAN, bins[3] = {NAN, 500, NAN};
  int where = -1, status = 0, bad = 0, width = 0;
  long total = 7, counts[9] = {0};
  x[40] = NAN;
#pragma xmp device loop on t[i] reduction(max:none, flagged, stuck, macro, empty, bins, status, width) \
    reduction(min:least) reduction(||:bad) reduction(+:total, counts[2:5])
  for (int i = 0; i < N; i++) {
    none = fmax(none, x[i]);
    if (isnan(least) || x[i] < least) least = x[i];
    if (fabs(x[i]) > flagged || isnan(fabs(x[i]))) flagged = fabs(x[i]);
    stuck = larger(stuck, x[i]);
    macro = MAX(macro, i % 50);
    if (i > N) empty = fmax(empty, i);
    bins[i % 2] = fmax(bins[i % 2], x[i]);
    if (x[i] == 3) status = 2;
    if (i >= width) width = i + 1;
    bad |= x[i] > 20;
    total += floor(i / 3.0);
    counts[2 + end[i] % 5]++;
  }
#pragma xmp device loop on t[i] reduction(firstmax:best/where/)
  for (int i = 0; i < 40; i++)
    if (isnan(best) || x[i] > best) best = x[i], where = i;
  SHOW("%.1f %.1f %d %d %.1f %d %.1f %d\n", none, least, isnan(flagged), isnan(stuck), macro, isnan(empty), best, where);
  SHOW("%.1f %.1f %d %d %d %d %ld %ld %ld\n", bins[0], bins[1], isnan(bins[2]), status, width, bad, total, counts[2], counts[6]);

  none = NAN;
#pragma xmp loop on t[i] reduction(max:none)
  for (int i = 0; i < 3; i++) none = fmax(none, x[i]);
#pragma xmp device loop
  for (int i = 0; i < N; i++)
#pragma xmp device atomic
    bins[2] = fmax(bins[2], x[i]);
  SHOW("%.1f %.1f\n", none, bins[2]);
}

static int kind(double part) { return isnan(part) ? 0 : isinf(part) ? 1 + (part > 0) : part == 0 ? 3 : 4 + (part > 0); }

static void infinities(void) {
  enum { PARTS = 6, Z = PARTS * PARTS };
  const double parts[PARTS] = {0, 1.5, -2, INFINITY, -INFINITY, NAN};
  static double complex z[Z], results[Z][Z][2], dots[Z], functions[Z][3];
  for (int i = 0; i < Z; i++) z[i] = CMPLX(parts[i / PARTS], parts[i % PARTS]);
#pragma xmp device loop
  for (int i = 0; i < Z; i++) {
    double complex dot = 0;
    for (int j = 0; j < Z; j++) results[i][j][0] = z[i] * z[j], results[i][j][1] = z[i] / z[j];
    for (int j = 7; j < 9; j++) dot += z[i] * z[j] * z[j];
    dots[i] = dot;
    functions[i][0] = cexp(z[i]), functions[i][1] = csqrt(z[i]), functions[i][2] = ccosh(z[i]);
  }
  for (int i = 0; i < Z; i++) {
    unsigned long hash = 0;
    for (int j = 0; j < 2 * Z; j++)
      hash = hash * 37 + 6 * kind(creal(results[i][j / 2][j % 2])) + kind(cimag(results[i][j / 2][j % 2]));
    SHOW("%lx %d%d", hash, kind(creal(dots[i])), kind(cimag(dots[i])));
    for (int f = 0; f < 3; f++) {
      SHOW(" %d%d%s", kind(fabs(creal(functions[i][f]))), kind(fabs(cimag(functions[i][f]))), f < 2 ? "" : "\n");
    }
  }
}

int main(int argc, char **argv) {
  for (int i = 0; i < N; i++) x[i] = (i * 7 + 1) % 23;
  loops(argv[0] ? argc : 0);
  order();
  extremes();
  infinities();
  return 0;
}
