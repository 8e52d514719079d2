/* Sections 4.4.4 and 4.5.2 on a grid of nodes: how `array` pairs dimensions, `gmove` between rows and columns, and loops
   that one node leaves early. self-checking; ranks: 6 */
#include "check.h"

#define N 7
#define M 5
#pragma xmp nodes p[2][3]
#pragma xmp nodes row[*] = p[*][:]
#pragma xmp nodes column[*] = p[:][*]
#pragma xmp template t[N][M], across[N], down[N]
#pragma xmp distribute t[block][block] onto p
#pragma xmp distribute across[cyclic] onto row
#pragma xmp distribute down[block] onto column
int plain[N][M], turned[M][N], deep[3][N][M], copied[N], in_row[N], in_column[N];
#pragma xmp align plain[i][j] with t[i][j]
#pragma xmp align turned[j][i] with t(j, i)
#pragma xmp align deep[*][i][j] with t[i][j]
#pragma xmp align copied[i] with t[i][*]
#pragma xmp align in_row[i] with across[i]
#pragma xmp align in_column[i] with down[i]

static void pairings(void) {
  int whole[M][N];
  for (int j = 0; j < M; j++)
    for (int i = 0; i < N; i++) whole[j][i] = 10 * i + j;
#pragma xmp array on t
  turned[:][:] = whole[:][:];
#pragma xmp array on t(1:M - 1, 2:N - 1)
  turned[1:][2:] += 100;
#pragma xmp array on t[:][:]
  deep[1:][:][:] = 4;
#pragma xmp array on t[3][:]
  deep[:][3][:] += 1;
#pragma xmp array on t
  copied[:] = whole[2][:];
#pragma xmp loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) {
      CHECK(turned[j][i] == 10 * i + j + (j >= 1 && i >= 2 ? 100 : 0));
      CHECK(deep[0][i][j] == (i == 3) && deep[2][i][j] == 4 + (i == 3) && copied[i] == 10 * i + 2);
      plain[i][j] = 10 * i + j;
    }
}

static void rows_and_columns(void) {
#pragma xmp gmove
  in_row[:] = plain[:][4];
#pragma xmp gmove
  in_column[:] = in_row[N - 1::-1];
#pragma xmp loop on across[i]
  for (int i = 0; i < N; i++) CHECK(in_row[i] == 10 * i + 4);
#pragma xmp loop on down[i]
  for (int i = 0; i < N; i++) CHECK(in_column[i] == 10 * (N - 1 - i) + 4);

  /* Inside a task, only that row's copy changes. */
#pragma xmp task on p[1][:]
  {
#pragma xmp gmove
    in_row[0:M] = plain[N - 1][:];
  }
#pragma xmp loop on across[i]
  for (int i = 0; i < M; i++) CHECK(in_row[i] == (xmpc_all_node_num() >= 3 ? 10 * (N - 1) + i : 10 * i + 4));
}

/* Whichever way a node leaves, it takes part in the reduction. */
static int largest_found(int way, int *found) {
  int most = -1;
#pragma xmp loop on t[i][*] reduction(max:most)
  for (int i = 0; i < N; i++) {
#pragma xmp loop on t[*][j]
    for (int j = 0; j < M; j++) {
      if (plain[i][j] != 21) continue;
      most = 21;
      *found = 1;
      if (way == 0) return most;
      if (way == 1) goto done;
      break;
    }
  }
done:
  return most;
}

static void exits(void) {
  for (int way = 0; way < 3; way++) {
    int found = 0;
    CHECK(largest_found(way, &found) == 21 && found == (xmpc_all_node_num() == 0));
  }
}

int main(void) {
  pairings();
  rows_and_columns();
  exits();
  return passed();
}
