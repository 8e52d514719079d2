/* Sections 4.1.2 and 4.3: templates, distributions, alignments and shadows, as people declare them.
   self-checking; ranks: 4 */
#include "check.h"

int rows = 9;
static const int columns = 5;
double plain = 1.5, sized[rows][columns], other[3] = {1, 2, 3};
int left[12], right[12], late[12], seven[2][1][2][1][2][1][3];
static int sizes[4] = {0, 7, 1, 4};

#pragma xmp template t[rows]
#pragma xmp nodes p[4]
#pragma xmp nodes :: q[2][2]
#pragma xmp distribute t[block] onto p
#pragma xmp align sized[i][*] with t[i]
#pragma xmp TEMPLATE, distribute(gblock(sizes)) onto p :: g(0:11), h(0:11)
#pragma xmp align [:] with g[:], shadow [1:2] :: left, right
#pragma xmp static_desc :: left, right
#pragma xmp template huge[1L << 40], wide[2][1][2][1][2][1][3]
#pragma xmp distribute huge[cyclic(1L << 33)] onto p
#pragma xmp distribute wide[block][*][*][*][*][*][cyclic] onto q
#pragma xmp align seven[:][:][:][:][:][:][:] with wide[:][:][:][:][:][:][:]

static int number;

static void formats(void) {
#pragma xmp template a[10], b(-3:6), c[2:10], d[6][10]
#pragma xmp distribute a[block(4)] onto p
#pragma xmp distribute b(cyclic(2)) onto p
#pragma xmp distribute c[block] onto p
#pragma xmp distribute d(cyclic, block) onto q
  long count = 0;
#pragma xmp loop on a[i]
  for (int i = 0; i < 10; i++) CHECK(number == i / 4);
#pragma xmp loop on b(i)
  for (int i = -3; i <= 6; i++) CHECK(number == (i + 3) / 2 % 4);
#pragma xmp loop on c[i]
  for (int i = 2; i < 12; i++) CHECK(number == (i - 2) / 3);
#pragma xmp loop (j, i) on d[i][j]
  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 10; j++) CHECK(number == i / 3 * 2 + j % 2);
#pragma xmp loop on huge[i] reduction(+:count)
  for (long i = 5; i < 1L << 40; i += 1L << 33) {
    CHECK(number == (i >> 33) % 4);
    count++;
  }
  CHECK(count == 128);
}

static void alignments(void) {
#pragma xmp template d[8][6]
#pragma xmp distribute d[block][block] onto q
  int turned[6][8], copied[8], shifted[6][3], sum = 0;
#pragma xmp align turned[j][i] with d[i][j]
#pragma xmp align copied[i] with d[i][*]
#pragma xmp align shifted[i][*] with d(*, i + 2)
#pragma xmp loop on d[i][*]
  for (int i = 0; i < 8; i++) copied[i] = i;
#pragma xmp loop on d[i + 2][*]
  for (int i = 0; i < 6; i++) shifted[i][1] = copied[i + 2];
#pragma xmp loop on d[i][j] reduction(+:sum)
  for (int i = 2; i < 8; i++)
    for (int j = 0; j < 6; j++) {
      turned[j][i] = shifted[i - 2][1] * j;
      sum += turned[j][i];
    }
  CHECK(sum == 27 * 15 && sizeof turned == 48 * sizeof(int));
}

/* Directives in an inner scope, after the first use, and for another function's array. */
static int scopes(int call) {
  int local[12], sum = 0;
  extern int late[12];
  if (call < 0) return 0;
#pragma xmp loop on h[i]
  for (int i = 0; i < 12; i++) {
    CHECK(local[i] == 0);
    late[i] += local[i] = i;
  }
  {
#pragma xmp align local[i] with h[i]
#pragma xmp align late[i] with h[i]
  }
#pragma xmp loop on h[i] reduction(+:sum)
  for (int i = 0; i < 12; i++) sum += late[i];
  if (call == 1) goto done;
  {
    int late = 3; /* Hides the distributed one. */
    sum += late;
  }
done:
  return sum;
}

int main(void) {
  double total = 0;
  number = xmpc_node_num();
  formats();
  alignments();
  CHECK(scopes(1) == 66);
  CHECK(scopes(2) == 135);
#pragma xmp loop on t[i] reduction(+:total)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) total += sized[i][j] = i * plain + other[2];
  CHECK(total == 5 * (36 * 1.5 + 27));
#pragma xmp loop on g[i]
  for (int i = 0; i < 12; i++) left[i] = i;
#pragma xmp reflect (left)
#pragma xmp loop on h[i]
  for (int i = 1; i < 10; i++) {
    right[i] = left[i - 1] + left[i + 2];
    CHECK(right[i] == 2 * i + 1);
  }
  total = 0;
#pragma xmp loop on wide[a][*][*][*][*][*][b] reduction(+:total)
  for (int a = 0; a < 2; a++)
    for (int b = 0; b < 3; b++) total += seven[a][0][1][0][1][0][b] = 10 * a + b;
  CHECK(total == 36);
  return passed();
}
