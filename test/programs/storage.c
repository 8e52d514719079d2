/* Device loops over aligned pointers, parameters and members, with reshaped nests and locations. */
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

#define N 41
#define M 18
#ifdef _XCALABLEMP
#include <xmp.h>
#define ALLOCATE(pointer, rows) xmp_malloc(xmp_desc_of(pointer), rows)
#else
#define ALLOCATE(pointer, rows) calloc(rows, sizeof *pointer)
#endif

struct mesh {
  double scale, total;
  double *weight; /* Not distributed. */
  float *level;
  int marks[N];
};

double (*u)[M], (*v)[M];
double complex wave[N];
#pragma xmp nodes p[*]
#pragma xmp template t[N][M], c[N]
#pragma xmp distribute t[*][block] onto p
#pragma xmp distribute c[cyclic(3)] onto p
#pragma xmp align [i][j] with t[i][j] :: u, v
#pragma xmp shadow [0][2] :: u, v
#pragma xmp align wave[i] with c[i]
#pragma xmp align mesh.level[i] with c[i]
#pragma xmp align mesh.marks[i] with c[i]

static void smooth(double to[N][M], double from[][M]) {
#pragma xmp align [i][j] with t[i][j] :: to, from
#pragma xmp shadow [0][2] :: to, from
#pragma xmp reflect (from) async(1)
#pragma xmp device loop on t[i][j] peel_and_wait(1, 0, -1)
  for (int i = 0; i < N; i++)
    for (int j = 1; j < M - 1; j++) to[i][j] = (from[i][j - 1] + from[i][j + 1]) / 2;
}

static void grids(void) {
  double sum = 0, most = -1;
  int row = -1, column = -1;
  u = ALLOCATE(u, N);
  v = ALLOCATE(v, N);
#pragma xmp device loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) u[i][j] = v[i][j] = (i * 7 + j * j) % 16;
  for (int step = 0; step < 3; step++) {
    double(*old)[M] = u;
    smooth(v, u);
    u = v;
    v = old;
#pragma xmp task on t[2][5]
    u[2][5] += 1;
  }
  /* Each node computes the next step's neighbours itself. */
#pragma xmp reflect (u)
#pragma xmp device loop on t[i][j] expand(0, 1)
  for (int i = 0; i < N; i++)
    for (int j = M - 2; j > 0; j--) v[i][j] = u[i][j + 1] - u[i][j - 1];
#pragma xmp device loop on t[i][j] reduction(+:sum) reduction(firstmax:most/row, column/)
  for (int i = 0; i < N; i++)
    for (int j = 2; j < M - 2; j++) {
      sum += v[i][j - 1] * v[i][j + 1];
      if (u[i][j] > most) most = u[i][j], row = i, column = j;
    }
#pragma xmp task on p[0]
  printf("%.4f %.4f at %d %d\n", sum, most, row, column);
  free(u);
  free(v);
}

static void meshes(struct mesh *mesh) {
  double complex sum = 1;
  int least = 99, where = -1;
  mesh->level = ALLOCATE(mesh->level, N);
  mesh->weight = malloc(N * sizeof(double));
  for (int i = 0; i < N; i++) mesh->weight[i] = i % 5;
#pragma xmp device loop on c[i] reduction(+:mesh->total)
  for (int i = 0; i < N; i++) {
    mesh->level[i] = (float)(mesh->weight[i] * mesh->scale);
    mesh->marks[i] = (i * 11) % 7;
    mesh->total += mesh->level[i];
    wave[i] = cexp(I * i / 4) * (2 + mesh->level[i] * I) / (1 - 3 * I);
  }
#pragma xmp device loop on c[i] reduction(lastmin:least/where/) reduction(+:sum)
  for (int i = N - 1; i >= 0; i--) {
    if (mesh->marks[i] <= least) least = mesh->marks[i], where = i;
    sum += conj(wave[i]) * cabs(wave[i]) + csqrt(-wave[i]);
  }
#pragma xmp task on p[0]
  printf("%.3f %d at %d, %.8f %.8f\n", mesh->total, least, where, creal(sum), cimag(sum));
  free(mesh->level);
  free(mesh->weight);
}

int main(void) {
  struct mesh first = {.scale = 2, .total = 1}, second = {.scale = -0.5};
  grids();
  meshes(&first);
  meshes(&second);
  return 0;
}
