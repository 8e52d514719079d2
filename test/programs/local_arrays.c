/* Distributed arrays in a function, sized at run time, on repeated calls; more nodes than elements; wide and full shadows. */
#include <stdio.h>

#pragma xmp nodes p[*]

static double diffuse(int n, int columns) {
  double u[n][columns], v[n][columns], whole[n], sum = 0;
#pragma xmp template t[n]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: u, v
#pragma xmp align whole[i] with t[i]
#pragma xmp shadow u[3:1][0]
#pragma xmp shadow whole[*]

#pragma xmp device loop on t[i]
  for (int i = 0; i < n; i++) {
    whole[i] = i * i;
    for (int j = 0; j < columns; j++) u[i][j] = i + 0.5 * j;
  }
#pragma xmp reflect (u, whole)
  if (n == 2) return whole[0] + whole[1] + sizeof u;
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 3; i < n - 1; i++)
    for (int j = 0; j < columns; j++) {
      v[i][j] = u[i - 3][j] * u[i + 1][j] + whole[n - 1 - i];
      sum += v[i][j];
    }
  return sum;
}

static double remember(int call) {
  static double history[40][3];
  double sum = 0;
#pragma xmp template t[40][3]
#pragma xmp distribute t[block][*] onto p
#pragma xmp align history[i][j] with t[i][j]
#pragma xmp device loop (i) on t[i][j] reduction(+:sum)
  for (int i = 0; i < 40; i++)
    for (int j = 1; j >= 0; j--) sum += history[i][j] += history[i][j + 1] + call + i;
  return sum;
}

int main(void) {
  for (int n = 2; n < 200; n = 2 * n + 1) {
    const double sum = diffuse(n, 1 + n % 7) + remember(n);
#pragma xmp task on p[0]
    printf("%.1f\n", sum);
  }
  return 0;
}
