/* gmove between mappings, with the newest values on devices. self-checking
   ranks: 2 6 */
#include <stdio.h>
#include <stdlib.h>

#define N 37
int rows[N][N], columns[N][N], dealt[N], whole[N][N];

#pragma xmp nodes p[*]
#pragma xmp nodes q[*][2]
#pragma xmp template t[N]
#pragma xmp template c[N]
#pragma xmp template tt[N][N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic(2)] onto p
#pragma xmp distribute tt[block][cyclic] onto q
#pragma xmp align rows[i][*] with t[i]
#pragma xmp align dealt[i] with c[i]
#pragma xmp align columns[i][j] with tt[j][i]
#pragma xmp shadow rows[1][0]

int main(void) {
  int wrong = 0, corner = 0, *line = calloc(N, sizeof *line);
  for (int round = 1; round <= 3; round++) {
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) rows[i][j] = round * (i * 100 + j);
#pragma xmp device gmove
    columns[:][:] = rows[:][:];
#pragma xmp device gmove
    dealt[0:N] = rows[0:N][5];
#pragma xmp device loop (j, i) on tt[j][i] reduction(+:wrong)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) wrong += columns[i][j]++ != round * (i * 100 + j);
#pragma xmp device loop on c[i] reduction(+:wrong)
    for (int i = 0; i < N; i++) wrong += dealt[i]++ != round * (i * 100 + 5);

#pragma xmp gmove
    whole = columns;
    for (int i = 0; i < N * N; i++) wrong += whole[i / N][i % N] != round * (i / N * 100 + i % N) + 1;
#pragma xmp gmove
    line[1:12:3] = dealt[2:12:2];
    for (int k = 0; k < 12; k++) wrong += line[1 + 3 * k] != round * ((2 + 2 * k) * 100 + 5) + 1;
    if (round > 0)
#pragma xmp gmove
      corner = rows[N - 1][round];
    wrong += corner != round * ((N - 1) * 100 + round);

#pragma xmp gmove
    rows[1:N - 1][2] = rows[0:N - 1][2];
#pragma xmp gmove
    rows[:][3:2] = corner;
#pragma xmp device loop on t[i] reduction(+:wrong)
    for (int i = 1; i < N; i++)
      wrong += rows[i][2] != round * ((i - 1) * 100 + 2) || rows[i][4] != corner || rows[i][5] != round * (i * 100 + 5);
  }
  free(line);
#pragma xmp reduction (max:wrong)
#pragma xmp task on p[0]
  printf(wrong == 0 ? "ok\n" : "%d wrong\n", wrong);
  return 0;
}
