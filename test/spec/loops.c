/* Section 4.4.3: the loop construct's references, clauses and reductions. self-checking; ranks: 4 */
#include <complex.h>
#include <stdbool.h>
#include <string.h>

#include "check.h"

#define N 16
#pragma xmp nodes p[4], q[2][2]
#pragma xmp template t[N], c[N], d[N][N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic(3)] onto p
#pragma xmp distribute d[block][block] onto q
int a[N][N], visits[N + 2][N + 2], number, global_index;
#pragma xmp align a[i][j] with d[i][j]
#pragma xmp shadow a[1][1]

static void references(void) {
  int count = 0, first[2] = {0, 1}, length[2] = {1, 3};
#pragma xmp loop on p[i]
  for (int i = 0; i < 4; i++) CHECK(i == number);
#pragma xmp loop on q(i, *)
  for (int i = 1; i <= 2; i++) CHECK(i == number % 2 + 1);
#pragma xmp loop (k) on p[first[k]:length[k]]
  for (int k = 0; k < 2; k++) {
    int sum = 1;
#pragma xmp reduction (+:sum)
    CHECK(sum == length[k] && (k == 0) == (number == 0));
  }
#pragma xmp loop on t[2 * i + 1] reduction(+:count)
  for (int i = 0; i < N / 2; i++) {
    if (i == 3) continue;
    count += number == i / 2;
  }
  CHECK(count == 7);
  count = 0;
#pragma xmp loop on d[global_index][:] reduction(+:count)
  for (global_index = N - 1; global_index >= 0; global_index -= 3)
#pragma xmp loop on d[global_index][j]
    for (int j = global_index; j < N; j++) count++;
  CHECK(count == 1 + 4 + 7 + 10 + 13 + 16 && global_index == -3);
  if (number >= 0)
#pragma xmp loop on c[i] reduction(+:count)
    for (unsigned i = 1; i < N; i += 5) count += 100;
  CHECK(count == 351);
}

static void operators(void) {
  bool all = true, any = false;
  char bits = 0;
  short least = 99;
  unsigned mask = ~0u, parity = 0;
  long double product = 2, difference = 100;
  double complex z = I;
#pragma xmp loop reduction(&&:all) reduction(||:any) on c[i] reduction(|:bits) reduction(MIN:least) \
    reduction(&:mask) reduction(^:parity) reduction(*:product) reduction(-:difference) reduction(+:z)
  for (int i = 0; i < N; i++) {
    all = all && i < N;
    any = any || i == 9;
    bits |= (char)(1 << i % 6);
    least = i + 4 < least ? (short)(i + 4) : least;
    mask &= ~(1u << i);
    parity ^= (unsigned)i * 3;
    product *= 2;
    difference -= i;
    z += i * I;
  }
  CHECK(all && any && bits == 63 && least == 4 && mask == ~0u << N && parity == 48);
  CHECK(product == 1 << 17 && difference == -20 && z == 121 * I);
}

static void locations(void) {
  static const int values[N] = {3, 9, 1, 4, 1, 5, 9, 2, 6, 1, 3, 9, 8, 1, 7, 2};
  int most = -1, least = 99, where = -1, tag = -1, row = -1, column = -1, pair[2];
#pragma xmp loop on c[i] reduction(firstmax:most/where/) reduction(lastmin:least/tag/)
  for (int i = 0; i < N; i++) {
    if (values[i] > most) most = values[i], where = -i;
    if (values[i] <= least) least = values[i], tag = -i;
  }
  CHECK(most == 9 && where == -1 && least == 1 && tag == -13);
#pragma xmp loop on t[i] reduction(firstmin:least/where/)
  for (int i = 0; i < N; i++)
    if (values[i] < least) least = values[i], where = i;
  CHECK(least == 1 && where == -1);
  most = 0;
#pragma xmp loop on d[i][j] reduction(lastmax:most/column, row/)
  for (int i = N - 1; i >= 0; i--)
    for (int j = 0; j < N; j++)
      if (values[i] * values[j] >= most) most = values[i] * values[j], row = i, column = j;
  CHECK(most == 81 && row == 1 && column == 11);
  most = number % 2, pair[0] = number, pair[1] = -number;
#pragma xmp reduction (lastmax:most/pair[0:2]/)
  CHECK(most == 1 && pair[0] == 3 && pair[1] == -3);
}

/* Whether this node has visited just the box that its block makes with these widths, less the one with `hole`. */
static bool visited(int width, int hole, int low, int high) {
  bool right = true;
  for (int i = -1; i <= N; i++)
    for (int j = -1; j <= N; j++) {
      int di = i - number / 2 * 8, dj = j - number % 2 * 8;
      int far = di < dj ? di : dj, near = 7 - (di > dj ? di : dj), depth = far < near ? far : near;
      right &= visits[i + 1][j + 1] == (depth >= -width && depth < -hole && i >= low && j >= low && i <= high && j <= high);
    }
  memset(visits, 0, sizeof visits);
  return right;
}

static void visit(int i, int j) { visits[i + 1][j + 1]++; }

#define NEST for (int i = 0; i < N; i++) for (int j = 0; j < N; j++)

static void reshaping(void) {
  int sum = 0;
#pragma xmp loop on d[i][j] expand(1, 1)
  NEST visit(i, j);
  CHECK(visited(1, -99, 0, N - 1));
#pragma xmp loop on d[i][j] expand(/unbound/1, /unbound/1:1)
  NEST visit(i, j);
  CHECK(visited(1, -99, -1, N));
#pragma xmp loop on d[i][j] margin(/unbound/1, /unbound/1)
  NEST visit(i, j);
  CHECK(visited(1, 0, -1, N));
#pragma xmp loop on d[i][j] expand(-2, -2)
  NEST visit(i, j);
  CHECK(visited(-2, -99, 0, N - 1));
#pragma xmp loop on d[i][j] margin(-2, -2)
  NEST visit(i, j);
  CHECK(visited(0, -2, 0, N - 1));
#pragma xmp loop on d(j, i) expand(0, 0:1) reduction(+:sum)
  for (int i = N - 2; i >= 0; i -= 2)
    for (int j = 0; j < N; j++) sum += i == 8;
  CHECK(sum == 2 * N);

#pragma xmp loop on d[i][j]
  NEST a[i][j] = i * N + j;
  sum = 0;
#pragma xmp reflect (a) async(10)
#pragma xmp loop on d[i][j] peel_and_wait(10, -1, -1) reduction(+:sum)
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) sum += a[i - 1][j - 1] + a[i + 1][j + 1] == 2 * a[i][j];
  CHECK(sum == (N - 2) * (N - 2));
}

int main(void) {
  number = xmpc_node_num();
  references();
  operators();
  locations();
  reshaping();
  return passed();
}
