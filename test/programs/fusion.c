/* Adjacent loops over arrays large enough to run in one pass, and ones that must not. */
#include <stdio.h>

#define N 1500
#define M 700
unsigned u[N][M], v[N][M];
static unsigned w[N * M], x[N * M];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: u, v
#pragma xmp shadow u[2][0]

static unsigned shifted(unsigned *to, unsigned *from, int n, int shift) {
  unsigned sum = 0;
#pragma xmp device loop
  for (int i = 0; i < n; i++) to[i] = 3 * from[i] + shift;
#pragma xmp device loop reduction(+:sum)
  for (int i = shift; i < n; i++) sum += from[i] = to[i - shift] ^ i;
  return sum;
}

int main(void) {
  unsigned change = 0, flag = 0;
#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) u[i][j] = v[i][j] = i * j + 7 * j;
  for (int step = 0; step < 3; step++) {
#pragma xmp reflect (u)
#pragma xmp device loop on t[i]
    for (int i = 2; i < N - 2; i++)
      for (int j = 1; j < M; j++) v[i][j] = u[i - 2][j] + u[i + 2][j] + u[i][j - 1] + change;
    change = 0;
#pragma xmp device loop on t[i] reduction(+:change)
    for (int i = step * 300; i < N; i++)
      for (int j = 0; j < M; j++) {
        change += v[i][j] ^ u[i][j];
        u[i][j] = v[i][j];
      }
  }

  for (int i = 0; i < N * M; i++) w[i] = i;
  unsigned sum = 0;
  for (int shift = 0; shift < N * M; shift = shift * 30 + 1) sum = sum * 31 + shifted(x, w, N * M, shift);

  // The second loop reads from the far end, and the fourth takes by value what the third sets.
#pragma xmp device loop
  for (int i = 0; i < N * M; i++) x[i] = w[i] + 1;
#pragma xmp device loop
  for (int i = 0; i < N * M; i++) w[i] = x[N * M - 1 - i];
#pragma xmp device loop
  for (int i = 0; i < N * M; i++) {
    x[i] = w[i] * 5;
    if (i == N * M - 1) w[i] = 9;
  }
#pragma xmp device loop reduction(+:flag)
  for (int i = 0; i < N * M; i++) flag += (x[i] ^ i) * w[N * M - 1];
#pragma xmp task on p[0]
  printf("%u %u %u\n", change, sum, flag);
  return 0;
}
