/* Structs in memory, by value and through pointers; private and scratch variables; names that devices reserve. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#define N 131
typedef struct { double x, y, z; } vec;
struct body { char tag; vec at; float history[3]; bool alive; const char *name; };
struct body bodies[N];
vec pull[N];
double smooth[N][9], scratch[9];
struct { int count; double cells[N]; } grid;
float local = 0.5f, half = 2, kernel[3] = {1, 2, 3};

#pragma xmp nodes p(*)
#pragma xmp template t(0:N-1)
#pragma xmp distribute t(block) onto p
#pragma xmp align pull[i] with t(i)
#pragma xmp align smooth[i][*] with t(i)

static vec minus(vec a, vec b) { return (vec){a.x - b.x, a.y - b.y, a.z - b.z}; }
static double dot(const vec *a, const vec *b) { return a->x * b->x + a->y * b->y + a->z * b->z; }
static void add_scaled(vec *to, vec v, double by) { to->x += by * v.x, to->y += by * v.y, to->z += by * v.z; }
static double sum(const double *from, const double *end) {
  double total = 0;
  while (from < end) total += *from++;
  return total;
}

int main(void) {
  struct { double softening; int last; } settings = {0.1, N};
  vec d;
  double offset = 3, weights[2] = {1, 2}, temporary = 7, *row;

#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    struct body made = {.tag = 'a' + i % 26, .at = {sin(i), cos(2 * i), i * 0.01}, .alive = i % 4};
    for (int k = 0; k < 3; k++) made.history[k] = local * half * kernel[k] + i;
    bodies[i] = made;
    grid.cells[i] = made.history[i % 3];
  }

#pragma xmp device loop on t(i)
  for (int i = 0; i < N; i++) {
    vec total = {0};
    for (int j = 0; j < settings.last; j++) {
      const struct body *other = &bodies[j];
      d = minus(other->at, bodies[i].at);
      if (other->alive) add_scaled(&total, d, other->tag / pow(dot(&d, &d) + settings.softening, 2));
    }
    pull[i] = total;
  }

#pragma xmp device loop on t(i) firstprivate(offset, weights, grid) private(temporary)
  for (int i = 0; i < N; i++) {
    scratch[0] = grid.cells[i];
    for (int k = 1; k < 9; k++) scratch[k] = scratch[k - 1] / 2 + offset;
    temporary = weights[1];
    weights[1] = pull[i].y;
    row = smooth[i];
    for (int k = 0; k < 9; k++) row[k] = scratch[8 - k] * weights[0] + weights[1];
    row[0] += modf(sum(row + 1, row + 9) / 7.3, &scratch[0]);
    weights[1] = temporary;
  }

  double check = 0;
#pragma xmp loop on t(i) reduction(+:check)
  for (int i = 0; i < N; i++) check += (i + 1) * (pull[i].x + pull[i].z + smooth[i][0] + smooth[i][i % 9]);
#pragma xmp task on p(1)
  printf("%.9e %c %d %.1f\n", check, bodies[N - 1].tag, bodies[4].alive, weights[1]);
  return 0;
}
