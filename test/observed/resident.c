/* Ten steps, in which host code uses each array in another way. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 2000
double untouched[N];      // moves untouched 2000 0
double probed[N];         // moves probed 2000 10
double edged[N];          // moves edged 2018 20
double dumped[N];         // moves dumped 2000 2000
double overwritten[N];    // moves overwritten 0 0
struct { double x, y; } pairs[N / 2]; // moves pairs 0 0
double copied[N];         // moves copied 2000 100
double cleared[N];        // moves cleared 20000 0
double refilled[N / 4][4]; // moves refilled 20000 0
double hidden[N];         // moves hidden 2000 0
static void nothing(void) {}
void (*unseen)(void) = nothing;

static void add(double *to) { // moves to 2000 0
#pragma xmp device loop
  for (int i = 0; i < N; i++) to[i] += 1;
}

static double dump(const double *array, int step) {
  double sum = 0;
  if (step != 4) return 0;
  for (int i = 0; i < N; i++) sum += array[i];
  return sum;
}

static double read_hidden(void) {
  double sum = 0;
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < N; i++) sum += hidden[i];
  return sum;
}

int main(int count, char **words) {
  const char *name = words[count - 1];
  double local[N] = {0}, few[10], sum = 0;         // moves local 2000 20000
  double *large = calloc(N, sizeof *large);        // moves large 2000 0
  double *small = calloc(10, sizeof *small);       // moves small 100 0
  double *entries = calloc(2 * N, sizeof *entries); // moves entries 2000 0
  double *table = calloc(8, sizeof *table);
  double *first = calloc(N, sizeof *first);
  int *row = malloc((N + 1) * sizeof *row), taps = count + 9;
  for (int i = 0; i <= N; i++) row[i] = N / 2 + i;

  for (int step = 0; step < 10; step++) {
    double *scratch = malloc(N * sizeof *scratch); // moves scratch 0 0
#pragma xmp device loop
    for (int i = 0; i < N; i++) {
      scratch[i] = large[i] + small[i % 10];
      overwritten[i] = 0;
      for (int k = row[i]; k < row[i + 1]; k++) overwritten[i] += entries[k];
      untouched[i]++, probed[i]++, edged[i]++, dumped[i]++, copied[i]++, local[i]++;
      cleared[i]++, refilled[i / 4][i % 4]++;
    }
#pragma xmp device loop
    for (int i = 0; i < N / 2; i++) pairs[i].x = i, pairs[i].y = step;
    free(scratch);
    add(first);
    add(local);
    double brief[N] = {0}; // moves brief 20000 20000
    add(brief);
    assert(step < 10);
    for (int k = 0; k < taps; k++) small[k] += sqrt(step);
    memset(cleared, 0, sizeof cleared);
    for (int i = 0; i < N / 4; i++)
      for (int j = 0; j < 4; j++) refilled[i][j] = step;
    for (double *at = table; at < table + 8; at++) table[row[step] % 8] += *at;
    edged[0] = edged[N - 1] = 0;
    memcpy(few, copied + 10 * step, sizeof few);
    sum += dump(dumped, step) + few[3];
    fprintf(stderr, "%s: %f\n", name, probed[N / 2]);
    if (sum < 0) exit(1);
  }
  for (int step = 0; step < 10; step++) {
    sum += read_hidden();
    free(large), large = NULL;
    if (step == 0) continue;
    unseen();
  }
  return sum < 0;
}
