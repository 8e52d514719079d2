/* A stencil whose halos reach the first rank late. It fails unless it waits for them where it must. */
#include <unistd.h>
#include <xmp.h>

#define N 64
int u[N][N], v[N][N];
#pragma xmp nodes p[*][COLUMNS]
#pragma xmp template t[N][N]
#pragma xmp distribute t[block][block] onto p
#pragma xmp align [i][j] with t[i][j] :: u, v
#pragma xmp shadow u[1][1]

int main(void) {
  int wrong = 0;
#pragma xmp device loop (i, j) on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) u[i][j] = i * N + j;
#pragma xmp barrier
  if (xmpc_node_num() > 0) usleep(500000);
#pragma xmp reflect (u)
#pragma xmp device loop (i, j) on t[i][j]
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) v[i][j] = u[i - 1][j - 1] + u[i + 1][j + 1] + u[i][j + 1] + u[i + 1][j];
#pragma xmp loop (i, j) on t[i][j] reduction(+:wrong)
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) wrong += v[i][j] != 4 * (i * N + j) + N + 1;
  return wrong;
}
