/* Cyclic, block-cyclic, block(n) and gblock dimensions, with offsets, steps and both directions.
   ranks: 2 6 */
#include <assert.h>
#include <stdio.h>

#define N 53
#define M 17
#define TWICE(x) ((x) + (x))
long one[N], three[N], shifted[N - 4], plane[N][M], sized[N], uneven[N][M], table[N];
int width = 4, halves[2] = {5, M - 5};

#pragma xmp nodes p[*]
#pragma xmp nodes q[*][2]
#pragma xmp template t1[N]
#pragma xmp template t3(0:N-1)
#pragma xmp template tb[N]
#pragma xmp template tt[N][M]
#pragma xmp template tg[N][M]
#pragma xmp distribute t1[cyclic] onto p
#pragma xmp distribute t3(cyclic(3)) onto p
#pragma xmp distribute tb[block(30)] onto p
#pragma xmp distribute tt[cyclic(width)][cyclic(2)] onto q
#pragma xmp distribute tg[cyclic][gblock(halves)] onto q
#pragma xmp align one[i] with t1[i]
#pragma xmp align three[i] with t3(i)
#pragma xmp align shifted[i] with t3(i + 4)
#pragma xmp align sized[i] with tb[i]
#pragma xmp align plane[i][j] with tt[i][j]
#pragma xmp align uneven[i][j] with tg[i][j]
#pragma xmp shadow uneven[0][1]

int main(void) {
  long sum = 0;
  int step = 4;
  for (int i = 0; i < N; i++) table[i] = i * i % 11;
#pragma xmp loop on t1[i]
  for (int i = N - 1; i >= 0; i--) one[i] = i + 1;
#pragma xmp loop on t3(i)
  for (unsigned i = 0; i < N; i++) three[i] = 2 * i;
#pragma xmp device loop on t1[i]
  for (int i = 1; i < N; i += 2) one[i] += table[i] * i;
#pragma xmp device loop on t3(i) cost(three[i] + 1)
  for (int i = N - 2; i > 3; i -= step) three[i] *= 3;
#pragma xmp device loop on t3(i + 4)
  for (int i = 0; i < N - 4; i++) shifted[i] = three[i + 4] - i;
#pragma xmp device loop on t3(i) reduction(+:sum)
  for (int i = 4; i < N; i++) {
    const int from = i - 4;
    sum += shifted[from] * i;
  }
#pragma xmp device loop on tb[i]
  for (int i = 0; i < N; i++) sized[i] = 7 * i;
#pragma xmp device loop (i, j) on tt[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) plane[i][j] = i * 100 + j;
#pragma xmp device loop (i, j) on tt[i][j]
  for (int i = 2; i < N; i += 3)
    for (int j = M - 1; j >= i % 5; j -= 2) plane[i][j] = -plane[i][j];
#pragma xmp device loop (i, j) on tg[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) uneven[i][j] = i ^ j;
#pragma xmp reflect (uneven)
#pragma xmp device loop (i, j) on tg[i][j] reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 1; j < M - 1; j++) sum += (uneven[i][j - 1] - 2 * uneven[i][j + 1]) * (i + j);

#pragma xmp loop on t1[i] reduction(+:sum)
  for (int i = 0; i < N; i++) {
    assert(one[i] > 0);
    sum += TWICE(one[i]) * (i + 3);
  }
#pragma xmp loop on t3(i) reduction(+:sum)
  for (int i = 2; i < N; i += 5) sum += three[i] * (i + 5);
#pragma xmp loop on tb[i] reduction(+:sum)
  for (int i = 0; i < N; i++) sum += sized[i] * i;
#pragma xmp loop (i, j) on tt[i][j] reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) sum += plane[i][j] * (i + 2 * j);
  long last = 0;
#pragma xmp task on t3(N - 1)
  last = three[N - 1];
#pragma xmp bcast (last) from t3(N - 1)
#pragma xmp task on p[0]
  printf("%ld %ld\n", sum, last);
  return 0;
}
