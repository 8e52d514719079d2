/* Global subscripts of a node's part, through a row, a pointer or a parameter. */
#include <stdio.h>
#define N 48
double line[N], fields[3][N], cyclic[N];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp template turns[N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute turns[cyclic] onto p
#pragma xmp align line[i] with t[i]
#pragma xmp align fields[*][i] with t[i]
#pragma xmp align cyclic[i] with turns[i]
#pragma xmp shadow line[1]

static double laplacian(const double *f, int i) { return f[i - 1] - 2 * f[i] + f[i + 1]; }
static double ahead(const double *f, int i, int n) { return f[(i + 1) % n] - f[i]; }
static void set(double *f, int at, double value) { f[at] = value; }

static void addBoth(double *one, double *other) {
#pragma xmp loop on t[i] reduction(+ : one[0 : 2], other[0 : 2])
  for (int i = 0; i < N; i++) one[0] += i, other[1] += 1;
}

int main(void) {
  double sum = 0, totals[3] = {1, 2, 3};
#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++) {
    set(line, i, i * i * i);
    for (int k = 0; k < 3; k++) {
      double *row = fields[k];
      row[i] = 100 * k + i;
    }
  }
#pragma xmp reflect(line)
#pragma xmp device loop on t[i] reduction(+ : sum)
  for (int i = 1; i < N - 1; i++) sum += laplacian(line, i) + *(fields[1] + i) * (*fields)[i];
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = 1; i < N - 1; i++) sum += laplacian(line, i) * laplacian(line, i) + *(fields[2] + i) + ahead(line, i, N);
#pragma xmp loop on turns[i] reduction(+ : sum)
  for (int i = 0; i < N; i++) {
    set(cyclic, i, i);
    sum += cyclic[i] * i;
  }
  addBoth(totals, totals + 1);
#pragma xmp task on p[0]
  printf("%.1f %.1f %.1f %.1f\n", sum, totals[0], totals[1], totals[2]);
  return 0;
}
