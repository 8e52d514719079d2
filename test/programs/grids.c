/* Two distributed dimensions: corners, offsets, a permuted array, nested directives, uneven and empty blocks.
   ranks: 2 6 */
#include <stdio.h>

#define NX 21
#define NY 4
#define AT(a, i, j) a[i][j]
#define LENGTH(a) (sizeof(a) / sizeof((a)[0]))
static double u[NX][NY], v[NX][NY] = {{0}}, turned[NY][NX], edge[NX - 2];

#pragma xmp nodes p(*, 2)
#pragma xmp template t(-1:NY-2, NX)
#pragma xmp distribute t(block, block) onto p
#pragma xmp align [i][j] with t(j - 1, i + 1) :: u, v
#pragma xmp align turned[j][i] with t(j - 1, 1 + i)
#pragma xmp align edge[i] with t(*, i + 2)
#pragma xmp shadow u[2][1]

int main(void) {
#pragma xmp loop (j, i) on t(j - 1, i + 1)
  for (size_t i = 0; i < LENGTH(u); i++)
    for (int j = NY - 1; j >= 0; j--) AT(u, i, j) = (i * 7 + j * j) % 10;

  for (int step = 0; step < 3; step++) {
#pragma xmp reflect (u)
#pragma xmp device loop on t(j - 1, i + 1)
    for (int i = 2; i <= NX - 3; i++)
      for (int j = NY - 2; j > 0; j--) v[i][j] = u[i - 2][j - 1] + 2 * u[i + 2][j + 1] - u[i + 1][j - 1] + u[i][j];
#pragma xmp device loop on t(j - 1, i + 1)
    for (int i = 0; i < NX; i += step + 1)
      for (int j = i % 2; j < NY; j += 2) turned[j][i] += u[i][j] = v[i][j] / 4 + step;
  }

  double both = 1, once = 1, column = 0;
#pragma xmp loop on t(*, i + 1) reduction(+:both, once)
  for (int i = 1; i < NX - 1; i++) {
    double row = 0;
#pragma xmp loop on t(j - 1, i + 1) reduction(+:row)
    for (int j = 0; j < NY; j++) {
      row += u[i][j] * (j + 1);
      both += turned[j][i] * (i + j);
    }
    edge[i - 1] = row;
    once += edge[i - 1] * i;
  }
#pragma xmp device loop on t(1, i + 1) reduction(+:column)
  for (int i = 0; i < NX; i++) column += v[i][2] * i;
#pragma xmp task on t(-1, 1)
  printf("%.6f %.6f %.6f %zu\n", both, once, column, sizeof u[0]);
  return 0;
}
