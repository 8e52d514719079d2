/* Section 4.5: reflect, reduce_shadow, reduction, bcast and their async forms. self-checking; ranks: 2 4 6 */
#include "check.h"

#define N 7
#pragma xmp nodes p[*][2]
#pragma xmp template t[N][N]
#pragma xmp distribute t[block][block] onto p
double rho[N][N];
int column[N], full[N][N];
#pragma xmp align [i][j] with t[i][j] :: rho, full
#pragma xmp align column[j] with t[*][j]
#pragma xmp shadow rho[1][2:1]
#pragma xmp shadow full[*][*]

static void deposit(int corners) {
#pragma xmp loop on t[i][j] expand(/unbound/1, /unbound/2:1)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) rho[i][j] = 0;
#pragma xmp loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      rho[i + 1][j] += 1;
      rho[i][j - 2] += 10;
      rho[i - 1][j + 1] += 100 * corners;
    }
}

static void shadows(void) {
  deposit(1);
#pragma xmp reduce_shadow (rho) width(/periodic/1, /periodic/2:1) async(3)
#pragma xmp wait_async (3)
#pragma xmp loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) CHECK(rho[i][j] == 111);
  deposit(0);
#pragma xmp reduce_shadow (rho) orthogonal
#pragma xmp loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      CHECK(rho[i][j] == (i > 0) + 10 * (j < N - 2));
      full[i][j] = (int)(rho[i][j] = i * N + j);
    }
#pragma xmp reflect (rho) width(/periodic/1, 0:1) orthogonal async(1) profile
#pragma xmp reflect (full) async(2)
  while (!xmp_test_async(1)) {}
#pragma xmp wait_async (2, 77) on p
#pragma xmp task on t[0][0]
  CHECK(rho[-1][0] == (N - 1) * N);
#pragma xmp task on t[N - 1][0]
  CHECK(rho[N][1] == 1);
  CHECK(full[N - 1][N - 1] == N * N - 1 && full[0][1] == 1);
}

static void collectives(int list[4], int nodes) {
  struct { long count; char name[8]; } record = {xmpc_node_num(), "-"};
  double most = xmpc_node_num();
  list[0:4] = 1;
#pragma xmp reduction (+:list, record.count) async(5)
#pragma xmp reduction (max:most) async(5)
#pragma xmp wait_async (5)
  CHECK(list[3] == nodes && record.count == nodes * (nodes - 1) / 2 && most == nodes - 1);
  list[:] = xmpc_node_num();
}

int main(void) {
  int list[4], nodes = xmp_num_nodes();
  shadows();
  collectives(list, nodes);
#pragma xmp bcast (list[1:2]) from p[0][1] async(nodes)
#pragma xmp wait_async (nodes)
  CHECK(list[0] == xmpc_node_num() && list[1] == 1 && list[2] == 1 && list[3] == xmpc_node_num());
#pragma xmp loop on t[*][j]
  for (int j = 0; j < N; j++) column[j] = j;
#pragma xmp reduction (+:column) on p[:][*]
#pragma xmp loop on t[*][j]
  for (int j = 0; j < N; j++) CHECK(column[j] == j * nodes / 2);
  return passed();
}
