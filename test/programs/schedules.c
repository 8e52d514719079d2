/* Loops that split themselves, long enough for every worker to take chunks while the others run. */
#include <stdio.h>

#define N 600
#define M 256
unsigned grid[N][M], next[N][M], order[N], scattered[N];

static unsigned churn(unsigned x, int rounds) {
  for (int k = 0; k < rounds; k++) x = x * 1664525u + (x >> 7) + 1;
  return x;
}

int main(void) {
  unsigned total = 0, bins[5] = {0};
  for (int i = 0; i < N; i++) {
    order[i] = i * 7 % N;
    for (int j = 0; j < M; j++) grid[i][j] = i * j + 1;
  }
  for (int step = 0; step < 6; step++) {
#pragma xmp device loop schedule(dynamic) reduction(+:total, bins)
    for (int i = 1; i < N - 1; i++)
      for (int j = 0; j < M; j++) {
        next[i][j] = churn(grid[i - 1][j] + grid[i + 1][j], i / 16);
        total += next[i][j];
        bins[next[i][j] % 5]++;
      }
    // Red and black: shares read the rows that their neighbours write.
#pragma xmp device loop schedule(dynamic, 1 + step)
    for (int i = N - 2; i > 0; i--)
      for (int j = (i + step) % 2; j < M; j += 2) grid[i][j] += churn(grid[i - 1][j] ^ grid[i + 1][j] ^ next[i][j], 20);
    // Neighbouring iterations write the same row.
#pragma xmp device loop schedule(dynamic) cost(1 + i % 3)
    for (int i = 0; i < 2 * N; i++) next[i / 2][i % 2] = churn(i + step, 3000);
#pragma xmp device loop schedule(adaptive)
    for (int i = 0; i < N; i++) scattered[order[i]] = churn(next[i][0] + next[i][1], 2000);
#pragma xmp device loop schedule(static)
    for (int i = 0; i < N; i++) grid[i][7] += scattered[i];
#pragma xmp device reset_weight (step / 5.0)
#pragma xmp device loop
    for (int i = 0; i < N; i++) grid[i][9] ^= grid[i][7];
    grid[N / 2][step] += total;
  }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) total = total * 3 + grid[i][j];
#pragma xmp nodes p[*]
#pragma xmp task on p[0]
  printf("%u %u %u\n", total, bins[0], bins[4]);
  return 0;
}
