/* Every kind of control flow in a kernel, with conditions that differ from lane to lane. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 157
int in[N], steps[N], kind[N], found[N];
double guarded[N], force[N];
const int table[7] = {3, 1, 4, 1, 5, 9, 2};

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: steps, kind, found, guarded, force

static int classify(int x) {
  if (x % 15 == 0) return 15;
  switch (x % 7) {
    case 0: return -1;
    case 1:
    case 2: x += 100; /* falls through */
    case 3: x *= 2; break;
    default: x = abs(50 - x);
  }
  return x;
}

static int search(int wanted) {
  int at;
  for (at = 0; at < 7; at++)
    if (table[at] == wanted) goto done;
  at = -1;
done:
  return at;
}

int main(void) {
  int i, j, x;
  for (i = 0; i < N; i++) in[i] = i * 37 % 101;

#pragma xmp device loop on t[i]
  for (i = 0; i < N; i++) {
    int count = 0;
    for (x = in[i] + 1; x != 1; count++) x = x % 2 ? 3 * x + 1 : x / 2;
    do {
      if (++count % 3 == 0) continue;
      if (count % 5 == 0) break;
    } while (count < 60);
    steps[i] = count;
    kind[i] = classify(in[i]) + classify(classify(i));
    found[i] = search(in[i] % 11);
  }

#pragma xmp device loop on t[i]
  for (i = N - 1; i >= 0; i--) {
    guarded[i] = i > 0 && in[i - 1] != 0 ? 1000 / in[i - 1] : -1;
    if (in[i] < 30) continue;
    if (i + 1 == N || in[i + 1] > 70) guarded[i] += sqrt(in[i]);
    else guarded[i] -= floor(in[i] / 7.0);
  }

#pragma xmp device loop on t[i]
  for (i = 0; i < N; i++) {
    force[i] = 0;
    for (j = 0; j < N; j++) {
      if (j == i) continue;
      double d = i - j;
      if (fabs(d) < 40) force[i] += in[j] / (d * sqrt(d * d + 1));
    }
  }

  long whole = 0;
  double real = 0;
#pragma xmp loop on t[i] reduction(+:whole, real)
  for (i = 0; i < N; i++) {
    whole += (i + 1L) * (steps[i] + 3 * kind[i] + 7 * found[i]);
    real += (i + 1) * (guarded[i] + force[i]);
  }
#pragma xmp task on p[0]
  printf("%ld %.9e %d\n", whole, real, i);
  return 0;
}
