/* Shadows that are filled in another file, one dimension at a time, or in a cyclic dimension. ranks: 1 4 */
#include <stdio.h>

#include "field.h"

#define M 7
static long grid[N][M], dealt[N][M];
static int beside[N];
#pragma xmp nodes p[*][*]
#pragma xmp template blocks[N][M], cycles[N][M]
#pragma xmp distribute blocks[block][block] onto p
#pragma xmp distribute cycles[cyclic(2)][block] onto p
#pragma xmp align grid[i][j] with blocks[i][j]
#pragma xmp align dealt[i][j] with cycles[i][j]
#pragma xmp shadow grid[1][1]
#pragma xmp shadow dealt[*][1]

#define WRAPS \
  int step = 1, before = i - 1; \
  if (i == n - 1) step = 1 - n; \
  if (before < 0) before += n; \
  turned[i] = ring[i == N - 1 ? 0 : i + 1] + 3 * ring[i + step] + 5 * ring[before] + 7 * ring[beside[i]] + \
              11 * ring[i + 1 - N * (i == N - 1)] + 13 * ring[i + 1 - (i + 1) / n * n]; \
  if (i == 0) turned[i] += 17 * ring[i + n - 1]; \
  if (i == N - 1) turned[i] += 19 * ring[i - N + 1]; \
  sum += turned[i] * (i + 1);

static long wraps(int n) {
  long sum = 0;
  for (int i = 0; i < N; i++) beside[i] = (i + (i % 2 ? 1 : N - 1)) % N;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) ring[i] = i * i + 1;
  exchange();
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++) { WRAPS }
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++) { WRAPS }
  return sum;
}

static long corners(int round) {
  long sum = 0;
#pragma xmp device loop on blocks[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) grid[i][j] = round + 10 * i + j * j;
  if (round == 0) {
#pragma xmp reflect (grid) width(1, 0)
#pragma xmp reflect (grid) width(0, 1)
  } else {
#pragma xmp reflect (grid) width(0, 1:0)
#pragma xmp reflect (grid) width(0, 0:1)
#pragma xmp reflect (grid) width(0:1, 0)
#pragma xmp reflect (grid) width(1:0, 0)
  }
#pragma xmp device loop on blocks[i][j] reduction(+:sum)
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < M - 1; j++)
      sum += (i + j) * (grid[i - 1][j - 1] + 2 * grid[i - 1][j + 1] + 3 * grid[i + 1][j - 1] + 5 * grid[i + 1][j + 1]);
  return sum;
}

static long gathered(void) {
  long sum = 0;
#pragma xmp device loop on cycles[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) dealt[i][j] = i * i + 3 * j;
#pragma xmp reflect (dealt)
#pragma xmp device loop on cycles[i][j] reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 1; j < M; j++) sum += (i + 2 * j) * (dealt[N - 1 - i][j] + 2 * dealt[5 * i % N][j - 1]);
  return sum;
}

int main(int argc, char **argv) {
  const long results[] = {wraps(N * argc), corners(0), corners(1), gathered()};
  long least = 1000;
  int place = argv[0] == NULL;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    if ((ring[i] + 3) % 7 < least) least = (ring[i] + 3) % 7, place = i;
#pragma xmp reduction (min:least/place/)
#pragma xmp task on line[0]
  printf("%ld %ld %ld %ld, %ld at %d\n", results[0], results[1], results[2], results[3], least, place);
  return 0;
}
