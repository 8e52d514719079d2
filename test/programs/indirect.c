/* Subscripts from index arrays, in each form that the language has, on a random mesh. test/indirect_matrix.py builds
   it with other distributions and seeds.
   ranks: 1 3 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _XCALABLEMP
#include <xmp.h>
#endif

#ifndef SEED
#define SEED 1
#endif
#ifndef POINTS
#define POINTS 1203
#endif
#ifndef POINT_FORMAT
#define POINT_FORMAT cyclic(3)
#endif
#ifndef EDGE_FORMAT
#define EDGE_FORMAT block
#endif
#ifndef SPREAD
#define SPREAD 40
#endif
#define EDGES (4 * POINTS + 1)
#define CELLS (POINTS / 2 + 1)
#define FROM(e) ends[e][0]

struct point {
  double mass, force[2];
  int hits;
};

static double x[POINTS], y[POINTS], state[POINTS][3], change[POINTS][3], fields[2][POINTS], flat[3 * POINTS];
static double weight[EDGES];
static struct point points[POINTS];
static int ends[EDGES][2], cell_of[EDGES], corners[CELLS][3], order[POINTS], top[POINTS], neighbours[POINTS][4];
static int start[POINTS + 1], column[8 * POINTS];

#pragma xmp nodes p[*]
#pragma xmp template tp[POINTS]
#pragma xmp template te[EDGES]
#pragma xmp template tc[CELLS]
#pragma xmp template tf[3 * POINTS]
#pragma xmp distribute tp[POINT_FORMAT] onto p
#pragma xmp distribute te[EDGE_FORMAT] onto p
#pragma xmp distribute tc[block] onto p
#pragma xmp distribute tf[POINT_FORMAT] onto p
#pragma xmp align [i] with tp[i] :: x, y, points, order, top
#pragma xmp align [i][*] with tp[i] :: state, change, neighbours
#pragma xmp align fields[*][i] with tp[i]
#pragma xmp align flat[i] with tf[i]
#pragma xmp align [e] with te[e] :: weight, cell_of
#pragma xmp align ends[e][*] with te[e]
#pragma xmp align corners[c][*] with tc[c]

static int pick(int key, int salt, int count) {
  unsigned long bits = (key * 1000003UL + salt * 7919UL + SEED) * 0x9e3779b97f4a7c15UL;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9UL;
  return (int)((bits >> 33) % count);
}
static int near(int point, int key, int salt) { return (point + pick(key, salt, SPREAD)) % POINTS; }

static void remesh(int round) {
#pragma xmp device loop on te[e]
  for (int e = 0; e < EDGES; e++) {
    ends[e][0] = near(e / 4, e, round);
    ends[e][1] = near(e / 4, e, round + 50);
    cell_of[e] = pick(e, round, CELLS);
    weight[e] = pick(e, 3, 9) - 4;
  }
#pragma xmp loop on tc[c]
  for (int c = 0; c < CELLS; c++)
    for (int k = 0; k < 3; k++) corners[c][k] = near(2 * c, 3 * c + k, round);
#pragma xmp loop on tp[i]
  for (int i = 0; i < POINTS; i++) {
    order[i] = (POINTS - 1 - i + 7 * round) % POINTS;
    for (int k = 0; k < 4; k++) neighbours[i][k] = pick(4 * i + k, round, 5) == 0 ? -1 : near(i, 4 * i + k, round);
  }
  for (int i = 0; i < POINTS; i++) {
    start[i + 1] = start[i] + pick(i, round, 8);
    for (int k = start[i]; k < start[i + 1]; k++) column[k] = near(i, k, round);
  }
}

static void show(const char *what) {
  double sum = 0;
#pragma xmp loop on tp[i] reduction(+:sum)
  for (int i = 0; i < POINTS; i++) {
    double own = y[i] + top[i] + points[i].force[0] + 2 * points[i].force[1] + points[i].hits + fields[1][i];
    for (int c = 0; c < 3; c++) own += (c + 1) * change[i][c];
    sum += (i % 17 + 1) * own;
  }
#pragma xmp task on p[0]
  printf("%s %.0f\n", what, sum);
}

static void exchange(const double *from, const double *to, double *loses, double *gains) {
  for (int c = 0; c < 3; c++) {
#pragma xmp device atomic
    loses[c] -= from[c] - to[c];
#pragma xmp device atomic
    gains[c] += from[c] - to[c];
  }
}

static void gather(void) {
#pragma xmp device loop on tp[i]
  for (int i = 0; i < POINTS; i++) {
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++) sum += (k % 3 + 1) * x[column[k]];
    y[i] = sum;
  }
  show("rows");
#pragma xmp device loop on tp[i]
  for (int i = POINTS - 1; i >= 0; i--)
    for (int k = 0; k < 4; k++) {
      const int other = neighbours[i][k];
      if (other < 0) continue;
      y[i] += state[other][k % 3] + fields[0][other];
    }
  show("cells");

  double sum = 0, most = -1;
#pragma xmp device loop on te[e] reduction(+:sum) reduction(max:most)
  for (int e = 0; e < EDGES; e++) {
    const int upwind = weight[e] > 0 ? FROM(e) : ends[e][1];
    const double *place = &flat[3 * ends[e][1]];
    sum += x[upwind] + place[0] + 2 * place[2];
    for (int k = 0; k < 3; k++) sum += x[corners[cell_of[e]][k]];
    if (weight[e] > 1)
      if (state[ends[e][1]][1] > most) most = state[ends[e][1]][1];
  }
#pragma xmp task on p[0]
  printf("edges %.0f %.0f\n", sum, most);
}

static void scatter(void) {
#pragma xmp device loop on te[e]
  for (int e = 0; e < EDGES; e++) {
    const int a = ends[e][0], b = ends[e][1];
    const double pull = weight[e] * (points[a].mass - points[b].mass);
#pragma xmp device atomic
    points[a].force[0] += pull;
    points[b].force[0] -= pull;
    points[b].hits++;
#pragma xmp device atomic
    top[a] = top[a] > e % 97 ? top[a] : e % 97;
    exchange(state[a], state[b], change[a], change[b]);
  }
  show("updates");
#pragma xmp device loop on tp[i]
  for (int i = 0; i < POINTS; i++) {
    y[order[i]] = x[i];
    if (x[i] > 3) fields[1][order[i]] = i;
  }
  show("assignments");

  int e, k, corner;
#pragma xmp loop on te[e]
  for (e = 0; e < EDGES; e++) {
    assert(x[ends[e][0]] >= 0);
    for (k = 0; k < 3; k++) {
      corner = corners[cell_of[e]][k];
      change[corner][k] = change[corner][k] + weight[e];
      points[corner].force[1] += x[ends[e][0]];
    }
  }
#pragma xmp loop on tp[i]
  for (int i = 0; i < POINTS; i++) {
    y[order[i]] = 2 * y[order[i]] + 1;
    top[i] += (int)y[order[i]] % 5;
  }
  show("plain loops");
}

/* Subscripts that step, a bound that another node holds, and an `on` that is no plain index. */
static void walk(void) {
#pragma xmp device loop on tp[i]
  for (int i = 0; i < POINTS; i++) {
    const int *next = &column[start[i]], *end = &column[start[i + 1]];
    while (next < end) y[i] += x[*next++];
    for (int k = start[i] - 1; k + 1 < start[i + 1];) {
      const int other = column[++k];
      y[i] -= state[other][2];
    }
  }
#pragma xmp device loop on tp[i]
  for (int i = 0; i < POINTS; i++)
    for (int k = 0; k < order[order[i]]; k++) y[i] += start[k] % 3;
  double sum = 0;
#pragma xmp loop on tp[2 * i] reduction(+:sum)
  for (int i = 0; i < POINTS / 2; i++) {
    sum += (i % 5) * x[order[2 * i]];
    top[order[2 * i]] += i % 3;
  }
  show("steps");
#pragma xmp task on p[0]
  printf("%.0f\n", sum);
}

static double weighted(const double *flat, int count) {
  double sum = 0;
  while (count--) sum += (count + 1) * *flat++;
  return sum;
}

/* Pointers to as many components as the run decides. */
static void roam(int count) {
  const double *q;
#pragma xmp device loop on tp[i]
  for (int i = 0; i < POINTS; i++) {
    const double *own = &flat[3 * order[i]], half = 0.5, *other = &flat[3 * column[i]];
    for (int c = 0; c < count; c++) y[i] += 2 * half * own[c] * *(other + c);
    for (const double *each = own, *end = each + count; each < end; each++) y[i] += *each * (end - each);
  }
#pragma xmp loop on tp[i]
  for (int i = 0; i < POINTS; i++) {
    q = &flat[3 * order[i]];
    for (int c = 0; c < count; c++) y[i] += (c + 2) * *q++;
    for (int c = count; c-- > 0;) y[i] += c * q[c - count];
    *(y + i) += (points + i)->mass;
    y[i] += weighted(&flat[3 * column[i]], count);
    for (struct point *each = &points[order[i] / 3]; each != &points[order[i] / 3] + count; ++each) each->hits += i % 3;
  }
  show("roaming");
}

/* Two pointers that swap, and a mesh that is allocated anew. One rank's part of it changes once the others no longer
   wait to hear that. */
static void smooth(int round) {
  double *old, *next;
#pragma xmp align [i] with tp[i] :: old, next
  old = malloc(POINTS * sizeof *old), next = malloc(POINTS * sizeof *next);
#ifdef _XCALABLEMP
  free(old), free(next);
  old = xmp_malloc(xmp_desc_of(old), POINTS), next = xmp_malloc(xmp_desc_of(next), POINTS);
#endif
  long *link = malloc(6 * POINTS * sizeof *link);
  for (int k = 0; k < 6 * POINTS; k++) link[k] = pick(k, round, POINTS);
#pragma xmp loop on tp[i]
  for (int i = 0; i < POINTS; i++) old[i] = x[i];
  for (int step = 0; step < 9; step++) {
    if (step == 4) link[3 * POINTS] = POINTS - 1 - link[3 * POINTS];
    if (step == 8) memmove(link, link + 1, (6 * POINTS - 1) * sizeof *link);
#pragma xmp device loop on tp[i]
    for (int i = 0; i < POINTS; i++) {
      next[i] = 0;
      for (int k = 0; k < 6; k++) next[i] += (k % 2 != 0 ? -1 : 1) * old[link[6 * i + k]];
    }
    double *swapped = old;
    old = next, next = swapped;
  }
#pragma xmp loop on tp[i]
  for (int i = 0; i < POINTS; i++) y[i] = old[i];
  show("pointers");
  free(link), free(old), free(next);
}

int main(void) {
  for (int round = 0; round < 4; round++) {
    if (round % 2 == 0) remesh(round);
#pragma xmp device loop on tp[i]
    for (int i = 0; i < POINTS; i++) {
      x[i] = pick(i, round, 10);
      fields[0][i] = points[i].mass = pick(i, round + 9, 10);
      for (int c = 0; c < 3; c++) state[i][c] = pick(3 * i + c, round, 1000);
    }
#pragma xmp loop on tf[i]
    for (int i = 0; i < 3 * POINTS; i++) flat[i] = pick(i, round, 7);
    gather();
    scatter();
    walk();
    roam(2 + round % 2);
    smooth(round);
  }
  return 0;
}
