/* Variables of which each iteration has a copy, and which the program also reaches in other ways. */
#include <stdio.h>
#include <string.h>

#define N 45
#define M 11
double u[N][M], v[N][M], w[N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: u, v
#pragma xmp template s[N][M]
#pragma xmp distribute s[*][cyclic] onto p

/* show.c prints these. */
int i, j, k;
double last, rare, stencil[3];
struct Pair { int low; double high; } pair;
void show(void);

static void report(const double *local) {
#pragma xmp task on p[0]
  {
    show();
    printf("%.1f\n", *local);
  }
}

/* Each call starts from what the loop of the one before left. */
static double remember(int n) {
  static double latest = -1;
  const double earlier = latest;
#pragma xmp device loop
  for (int at = 0; at < n; at++) {
    latest = at * 0.5;
    w[at] = latest;
  }
  return earlier;
}

static void fill(double *to, int seed) {
  for (int q = 0; q < 9; q++) to[3 * q] = seed, to[3 * q + 1] = q, to[3 * q + 2] = seed * q;
}

static void fold(int half) {
#pragma xmp device loop
  for (int at = 0; at < half; at++) w[at] += w[at + 8];
}

#define THREE(q) f[q] = i + q, f[q + 1] = i - q, f[q + 2] = i * q;
#define NINE(q) THREE(q) THREE(q + 3) THREE(q + 6)

int main(int argc, char **argv) {
  const int n = N - argc + (strlen(argv[0]) > 0);
  double local = 0, sum = 0, f[27], g[27], state[4] = {0}, grid[4][M];
  double *velocity = state + 2, *upward = &velocity[1];
  const double *seen = &local;

#pragma xmp device loop on t[i] private(i, j)
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++) u[i][j] = (i * i + 3 * j) % 17;

  /* The last iterations of a triangle run no inner loop. */
#pragma xmp device loop on t[i]
  for (i = 0; i < n; i++) {
    for (j = 0; j < M; j++) {
      last = u[i][j] + i;
      if (j % 2) local = last * 2;
      else local = -last;
      v[i][j] = last + local;
    }
    for (j = i; j < M; j += 2)
      for (k = j; k > 3; k--) v[i][j] += k;
  }
  report(seen);

#pragma xmp device loop on t[i] reduction(+:sum)
  for (i = n - 2; i >= 1; i -= 3) {
    for (j = 0; j < 3; j++) stencil[j] = v[i][j + 1];
    pair.low = i, pair.high = stencil[2];
    sum += stencil[0] - stencil[1] + pair.low * pair.high;
    if (u[i][0] > 14) {
      for (k = 0; k < u[i][1]; k++) sum += k;
      rare = i;
      sum += rare;
    }
  }
  report(&sum);

#pragma xmp device loop (i, j) on s[i][j] reduction(+:sum)
  for (i = 0; i < n; i++)
    for (j = 0; j < M; j++) {
      last = 100 * i + j;
      if ((i + 2 * j) % 13 == 0) sum += rare = last;
    }
  report(&sum);

#pragma xmp device loop (i, j) reduction(+:sum) firstprivate(i)
  for (i = 0; i < 4; i++)
    for (j = M - 1; j > 1; j -= 4) sum += last = i - j;
  report(&sum);

#pragma xmp device loop on t[i] reduction(+:sum)
  for (i = 0; i < N; i++) {
    NINE(18) NINE(0) NINE(9)
    fill(g, i);
    for (int q = 0; q < 4; q++) state[q] = i + q;
    for (int q = 0; q < 27; q++) sum += f[q] * g[q];
    sum += state[0] * velocity[0] + *upward;
  }
  sum += *velocity + remember(20);
  sum += remember(0);
  fold(8);

  for (int q = 0; q < 4 * M; q++) grid[q / M][q % M] = q;
#pragma xmp device loop (a, b)
  for (int a = 0; a < 4; a++)
    for (int b = 0; b < 4; b++) grid[a][b] = grid[a][b + 4];
  sum += grid[3][1] + w[3];
  report(&sum);
  return 0;
}
