/* Grids whose field index is outermost: flat subscripts, and nests that start with a short loop.
   ranks: 1 */
#include <stdio.h>
#include <stdlib.h>

enum { FIELDS = 4, HALO = 2 };
#define AT(f, k, i) ((f) * (nz + 2 * HALO) * (nx + 2 * HALO) + ((k) + HALO) * (nx + 2 * HALO) + (i) + HALO)
int nx = 13, nz = 41;
double cube[2][3][50][5], scale[FIELDS] = {1, 2, 0.5, 4}, rows[FIELDS][90];
double last;
int field, row;
const void *volatile seen[] = {&field, &row, &last};
struct sizes {
  size_t first, count;
};

static void print(const char *name, const double *values, int count) {
  double sum = 0;
  for (int k = 0; k < count; k++) sum += values[k] * (k % 17 + 1);
  printf("%s %.4f\n", name, sum);
}

static void print_indices(void) {
  printf("%d %d %.4f\n", *(const int *)seen[0], *(const int *)seen[1], *(const double *)seen[2]);
}

static void step(double *state, double *flux) {
  int f, k, i, s, at;
#pragma xmp device loop (k, i)
  for (k = 0; k < nz; k++)
    for (i = 0; i < nx; i++) {
      double values[FIELDS];
      for (f = 0; f < FIELDS; f++) {
        values[f] = 0;
        for (s = -HALO; s <= HALO; s++) {
          at = AT(f, k + s, i);
          values[f] += state[at] * s;
        }
      }
      for (f = 0; f < FIELDS; f++) flux[(FIELDS - 1 - f) * nz * nx + k * nx + i] = values[f] + state[AT(2, k, i - 1)];
    }
#pragma xmp device loop (f, k, i)
  for (f = 0; f < FIELDS; f++)
    for (k = 0; k < nz; k++)
      for (i = 0; i < nx; i++) state[AT(f, k, i)] += flux[f * nz * nx + k * nx + i] / 8;
}

/* A GPU's threads each take several rows of a deep nest, and wrap subscripts of 64 bits without dividing. */
static void print_deep_nests(int n, long period) {
  unsigned long sum = 0;
#pragma xmp device loop map_threads(l:1) reduction(+:sum)
  for (int i = 2; i < n; i++)
    for (unsigned j = 1; j < n + 3u; j += 2)
      for (short k = -3; k < n; k++)
        for (int l = 0; l < 2; l++) sum += (unsigned long)(i * 1009 + j) * (j * 31 + k) * (k + l + 5);
#pragma xmp device loop map_threads(k:1) reduction(+:sum)
  for (long i = -40; i < 5 * n; i++)
    for (long j = 0; j < n + 9; j++)
      for (long k = 0; k < 2; k++)
        sum += (i + j) % period * 7 + (j - k) % -period * (i + 3) + (unsigned long)(i + 1) % (unsigned long)period * j +
               (((size_t)j + k) % period) * (((i - 2) % period + period) % period);
  printf("deep nests %lu\n", sum);
}

int main(void) {
  const int all = FIELDS * (nz + 2 * HALO) * (nx + 2 * HALO);
  double *state = malloc(all * sizeof *state), *flux = calloc(FIELDS * nz * nx, sizeof *flux), sum = 0;
  for (int k = 0; k < all; k++) state[k] = k % 11;
  for (int round = 0; round < 3; round++) step(state, flux);
  print("state", state, all);

  /* Descending, with steps that miss the bounds, and a reduction. */
#pragma xmp device loop (f, k) reduction(+ : sum)
  for (int f = 3; f >= 0; f -= 2)
    for (int k = nz * nx - 1; k > 1; k -= 3) sum += flux[f * nz * nx + k] += f;
  print("flux", flux, FIELDS * nz * nx);
  printf("%.4f\n", sum);

  /* Unsigned indices, with bounds in memory, of which one pair is empty. */
  for (struct sizes range = {7, 0}, *given = &range; range.count < 200; range.count += 100)
#pragma xmp device loop (f, k)
    for (unsigned f = 1; f <= 3; f++)
      for (size_t k = given->first; k < given->count; k++) state[(f - 1) * 150u + k - 1] += f * k;
  print("state", state, all);

  /* A guard cuts the last field short. */
  const int used = FIELDS * nz * nx - 30;
#pragma xmp device loop
  for (int k = 0; k < nz * nx; k++)
    for (int f = 0; f < FIELDS; f++)
      if (f * nz * nx + k < used) flux[f * nz * nx + k] *= 2;
  print("flux", flux, FIELDS * nz * nx);

#pragma xmp device loop (s, f, k, i)
  for (int s = 0; s < 2; s++)
    for (int f = 0; f < 3; f++) {
      const double factor = scale[s + f];
      for (int k = 0; k < 50; k++)
        for (int i = 0; i < 5; i++) cube[s][f][k][i] += factor * k + i;
    }
  print("cube", &cube[0][0][0][0], 2 * 3 * 50 * 5);

#pragma xmp device loop (field, row)
  for (field = 0; field < FIELDS; field++)
    for (row = 0; row < 90; row++) rows[field][row] = (field * 90 + row) % 7 + 1;
  print_indices();

  /* Each of these must keep to its outermost loop: for a value read first, a bound, and a last value. */
#pragma xmp device loop (f, k)
  for (int f = 0; f < FIELDS; f++) {
    const double pivot = rows[f][0] + rows[f][89];
    for (int k = 0; k < 90; k++) rows[f][k] += pivot;
  }
#pragma xmp device loop (f, k)
  for (int f = 0; f < FIELDS; f++)
    for (int k = f; k < 90 - f; k++) rows[f][k] *= 2;
#pragma xmp device loop (f, k)
  for (int f = 0; f < FIELDS; f++)
    for (int k = 0; k < 90; k++) {
      last = rows[f][k] + k;
      rows[f][k] = last / 2;
    }
  print("rows", rows[0], FIELDS * 90);
  print_indices();
  print_deep_nests(31, 17);
  free(state);
  free(flux);
  return 0;
}
