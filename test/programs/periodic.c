/* Subscripts that wrap, in each way that people write them. ranks: 1 2 4 */
#include <stdio.h>

#define N 12
#define M 8
#define BEFORE(i, n) (((i) + (n) - 1) % (n))

static const int di[4] = {1, -1, 0, 2}, dj[4] = {0, 1, -1, 1};
static long u[N][M], v[N][M];
static int following[N];

#pragma xmp nodes p[*][*]
#pragma xmp template t[N][M]
#pragma xmp distribute t[block][block] onto p
#pragma xmp align [i][j] with t[i][j], shadow [1:2][1] :: u, v

static int wrapped(int i, int n) { return (i % n + n) % n; }
static void step_back(int i, int *earlier) { *earlier = BEFORE(i, N); }
static long element(int i, int j) { return u[i][j]; }

static long advance(void) {
  long sum = 0;
#pragma xmp device loop on t[i][j] reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) {
      u[i][j] = v[i][j] % 1009;
      sum += u[i][j] * (1 + i + 13 * j);
    }
#pragma xmp reflect (u) width(/periodic/1:2, /periodic/1)
  return sum;
}

#define SUMS \
  v[i][j] = u[(i + 1) % rows][BEFORE(j, M)] + 2 * u[(i + back) % rows][j] + 3 * u[wrapped(i - 1, N)][(j + 1) & (M - 1)] + \
            5 * u[i == 0 ? N - 1 : i - 1][j] + 7 * u[following[i]][j] + 11 * element((i + 2) % N, j); \
  int earlier; \
  step_back(i, &earlier); \
  v[i][j] += 17 * u[earlier][j] + 19 * (i == rows - 1 ? u[0][j] : u[i + 1][j]); \
  if (i == 0) v[i][j] += u[rows - 1][j]; \
  for (int q = 0; q < 4; q++) { \
    const int row = (i + di[q] + N) % N; \
    int column = j + dj[q]; \
    if (column < 0) column += M; \
    if (column == M) column = 0; \
    v[i][j] += (q + 13) * u[row][column]; \
  }

int main(int argc, char **argv) {
  const int rows = N * argc, back = rows - 1;
  long sums[4];
  (void)argv;
  for (int i = 0; i < N; i++) following[i] = (i + 1) % N;
#pragma xmp loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) v[i][j] = i * 31 + j * j;
  sums[0] = advance();
#pragma xmp device loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) { SUMS }
  sums[1] = advance();
#pragma xmp loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) { SUMS }
  sums[2] = advance();
#pragma xmp device loop on t[i][j]
  for (unsigned long i = 0; i < N; i++)
    for (unsigned j = 0; j < M; j++) v[i][j] = u[(i + N - 1) % N][(j + 1) % M] + 2 * u[(i + 2) % N][(j + M - 1) % M];
  sums[3] = advance();
#pragma xmp loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) v[i][j] = (*(u + (i + 1) % N))[j];
  const long by_pointer = advance();
#pragma xmp task on p[0][0]
  printf("%ld %ld %ld %ld %ld\n", sums[0], sums[1], sums[2], sums[3], by_pointer);
  return 0;
}
