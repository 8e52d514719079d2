/* Loops over distributed arrays that check their data, call another file's functions, and reduce parts of arrays. */
#include <assert.h>
#include <stdio.h>
#include "material.h"
#define N 300
double u[N][40], v[N][40];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: u, v
#pragma xmp shadow u[1][0]

int main(void) {
  static double moment[3] = {1, 2, 3}, ends[2], spectrum[2000];
  load_materials(7);
#pragma xmp device loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < 40; j++) u[i][j] = conductivity(i + j) + law_of(i)(j);
  for (int step = 0; step < 3; step++) {
#pragma xmp reflect (u)
#pragma xmp device loop on t[i] collapse(2) schedule(static, 4) shared(u, v) default(shared) nowait
    for (int i = 1; i < N - 1; i++)
      for (int j = 0; j < 40; j++) {
        v[i][j] = (u[i - 1][j] + u[i + 1][j]) / 2;
        assert(v[i][j] >= 0);
      }
    load_materials(step);
#pragma xmp device loop on t[i]
    for (int i = 1; i < N - 1; i++)
      for (int j = 0; j < 40; j++) u[i][j] = v[i][j] + conductivity(j);
  }
  for (int k = 1; k < 3; k++) {
#pragma xmp device loop on t[i] reduction(+:moment[k:1])
    for (int i = 0; i < N; i++) moment[k] += u[i][k] * moment[k - 1];
  }
#pragma xmp device loop on t[i] reduction(min:ends[0:1]) reduction(max:ends[1:1])
  for (int i = 0; i < N; i++) {
    if (3 - u[i][9] < ends[0]) ends[0] = 3 - u[i][9];
    if (u[i][9] > ends[1]) ends[1] = u[i][9];
  }
#pragma xmp device loop on t[i] reduction(+:spectrum)
  for (int i = 0; i < N; i++) spectrum[i * 37 % 2000] += u[i][3];
#pragma xmp task on p[0]
  printf("%.3f %.3f %.4f %.4f %.4f\n", moment[1], moment[2], ends[0], ends[1], spectrum[74]);
}
