/* Sections 3.4, 3.5, 4.3.6 and chapter 6: xmp_malloc, template_fix, arguments and members.
   self-checking; ranks: 1 2 4 */
#include "check.h"

#define N 13
#define AT(grid, i, j) grid[i][j]

struct field {
  int steps;
  double *value;
  long fixed[N][2];
  long after;
};
typedef struct {
  float (*rows)[4];
} table;

double *u, *v;
float whole[3][N];
#pragma xmp nodes p[*]
#pragma xmp template t[:], known[N]
#pragma xmp distribute t[gblock(*)] onto p
#pragma xmp distribute known[block] onto p
#pragma xmp align [i] with t[i] :: u, v
#pragma xmp shadow [1] :: u, v
#pragma xmp align whole[*][i] with known[i]
#pragma xmp shadow whole[0][1]
#pragma xmp align field.value[i] with known[i]
#pragma xmp align field.fixed[i][*] with known[i]
#pragma xmp shadow field.value[1]
#pragma xmp shadow field.fixed[2][0]
#pragma xmp align table.rows[i][*] with known[i]

static double total(int n, double x[n]) {
  double sum = 0;
#pragma xmp align x[i] with t[i]
#pragma xmp shadow x[1]
#pragma xmp reflect (x) width(/periodic/1)
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < n; i++) sum += x[i + 1];
  return sum;
}

static void fill(float *line, int with)
#pragma xmp align line[i] with known[i]
#pragma xmp shadow line[1]
{
#pragma xmp loop on known[i]
  for (int i = 0; i < N; i++) line[i] = (float)(with + i);
}

static float first_of(const float *part) { return part[0]; }

static void swapping(int n) {
  int sizes[4] = {0}, nodes = xmp_num_nodes();
  for (int i = 0; i < n; i++) sizes[i * i % nodes]++;
#pragma xmp template_fix[gblock(sizes)] t[n]
  u = xmp_malloc(xmp_desc_of(u), n);
  v = (double *)xmp_malloc(xmp_desc_of(v), (size_t)n);
#pragma xmp loop on t[i]
  for (int i = 0; i < n; i++) u[i] = i;
  for (int step = 0; step < 3; step++) {
    double *old = u;
#pragma xmp reflect (u) width(/periodic/1)
#pragma xmp loop on t[i]
    for (int i = 0; i < n; i++) v[i] = u[i - 1];
    u = v;
    v = old;
  }
#pragma xmp loop on t[i]
  for (int i = 0; i < n; i++) CHECK(u[i] == (i + n - 3) % n);
  CHECK(total(n, u) == n * (n - 1) / 2);
  free(u);
  free(v);
}

static void two_dimensions(int n, int m) {
#pragma xmp nodes q[*][1]
#pragma xmp template d(:, :)
#pragma xmp distribute d(block, cyclic(2)) onto q
#pragma xmp template_fix(block, cyclic(2)) d(0:m - 1, 0:n - 1)
  int(*grid)[m] = xmp_malloc(xmp_desc_of(grid), n, m);
#pragma xmp align grid[i][j] with d(j, i)
#pragma xmp shadow grid[0][1]
  int corner = 0;
#pragma xmp loop on d(j, i)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) AT(grid, i, j) = 100 * i + j;
#pragma xmp gmove
  corner = grid[n - 1][m - 1];
  CHECK(corner == 100 * (n - 1) + m - 1);
  free(grid);
}

static void members(struct field *f, int scale) {
  table each[2];
  long copy[N][2];
  f->value = xmp_malloc(xmp_desc_of(f->value), N);
  each[1].rows = xmp_malloc(xmp_desc_of(each[1].rows), N, 4);
#pragma xmp loop on known[i]
  for (int i = 0; i < N; i++) f->fixed[i][1] = (long)(f->value[i] = each[1].rows[i][3] = (float)(scale * i));
#pragma xmp reflect (f->value) width(/periodic/1)
#pragma xmp reflect (f->fixed) width(/periodic/2, 0)
#pragma xmp loop on known[i]
  for (int i = 0; i < N; i++) CHECK(f->value[i + 1] == scale * ((i + 1) % N) && f->fixed[i + 2][1] == scale * ((i + 2) % N));
#pragma xmp gmove
  copy[:][:] = f->fixed[:][:];
  CHECK(copy[N - 1][1] == scale * (N - 1));
  f->after = scale;
#pragma xmp device loop on known[i]
  for (int i = 0; i < N; i++) f->fixed[i][0] = f->after + i;
#pragma xmp loop on known[i]
  for (int i = 0; i < N; i++) CHECK(f->fixed[i][0] == scale + i);
  free(each[1].rows);
}

int main(void) {
  struct field a = {.steps = 1}, b = {.steps = 2};
  swapping(21);
  two_dimensions(7, 3);
  two_dimensions(2, 5);
  members(&a, 2);
  members(&b, 3);
#pragma xmp reflect (a.value)
#pragma xmp loop on known[i]
  for (int i = 1; i < N; i++) CHECK(a.value[i - 1] * 3 == b.value[i - 1] * 2 && a.steps + b.steps == 3);
  for (int row = 0; row < 3; row++) fill(whole[row], 10 * row);
#pragma xmp loop on known[i]
  for (int i = 0; i < N; i++) CHECK(whole[2][i] == 20 + i && first_of(&whole[1][i]) == 10 + i);
#pragma xmp task on known[0]
  CHECK((float *)whole + 1 == &whole[0][0]);
  return passed();
}
