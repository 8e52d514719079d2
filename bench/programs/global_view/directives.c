/* Valid C and C++. */
#include "sizes.h"

static double u[N][N], v[N][N], x[N][N], y[N][N], a[DEPTH][DEPTH][DEPTH], b[DEPTH][DEPTH][DEPTH];
static double by_rows[BIG][BIG], by_columns[BIG][BIG];
#pragma xmp nodes p[2], q[1][2]
#pragma xmp template t[N], big[BIG], cube[DEPTH][DEPTH]
#pragma xmp distribute [block] onto p :: t, big
#pragma xmp distribute cube[block][block] onto q
#pragma xmp align [i][*] with t[i], shadow [1][0] :: u, v
#pragma xmp align [*][j] with t[j], shadow [0][1] :: x, y
#pragma xmp align [i][j][*] with cube[i][j], shadow [1][1][0] :: a, b
#pragma xmp align by_rows[i][*] with big[i]
#pragma xmp align by_columns[*][j] with big[j]

void xmp_set_up(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) u[i][j] = x[j][i] = start_value(i, j);
#pragma xmp loop on cube[i][j]
  for (int i = 0; i < DEPTH; i++)
    for (int j = 0; j < DEPTH; j++)
      for (int k = 0; k < DEPTH; k++) a[i][j][k] = start_value(i + k, j);
#pragma xmp reflect (a)
#pragma xmp loop on big[i]
  for (int i = 0; i < BIG; i++)
    for (int j = 0; j < BIG; j++) by_rows[i][j] = start_value(i, j);
}

double xmp_rows(int wants_checksum) {
#pragma xmp loop on t[i]
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
  return wants_checksum ? v[5][7] + v[N / 2 - 2][9] : 0;
}

double xmp_columns(int wants_checksum) {
#pragma xmp loop on t[j]
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) y[i][j] = 0.25 * (x[i - 1][j] + x[i + 1][j] + x[i][j - 1] + x[i][j + 1]);
  return wants_checksum ? y[5][7] + y[9][N / 2 - 2] : 0;
}

double xmp_cube(int wants_checksum) {
#pragma xmp loop on cube[i][j]
  for (int i = 1; i < DEPTH - 1; i++)
    for (int j = 1; j < DEPTH - 1; j++)
      for (int k = 1; k < DEPTH - 1; k++)
        b[i][j][k] = a[i - 1][j][k] + a[i + 1][j][k] + a[i][j - 1][k] + a[i][j + 1][k] + a[i][j][k - 1] + a[i][j][k + 1];
  return wants_checksum ? b[5][7][9] : 0;
}

double xmp_reflect_rows(int wants_checksum) {
#pragma xmp reflect (u)
  return wants_checksum ? u[N / 2][7] : 0;
}

double xmp_reflect_columns(int wants_checksum) {
#pragma xmp reflect (x)
  return wants_checksum ? x[7][N / 2] : 0;
}

double xmp_transposing(int wants_checksum) {
#pragma xmp gmove
  by_columns[:][:] = by_rows[:][:];
  return wants_checksum ? by_columns[BIG - 1][7] + by_columns[3][5] : 0;
}
