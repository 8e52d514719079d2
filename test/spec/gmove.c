/* Section 4.5.2: gmove in its three modes. self-checking; ranks: 4 */
#include "check.h"

#define N 12
#pragma xmp nodes p[4]
#pragma xmp nodes low[2] = p[0:2], high[2] = p[2:2]
#pragma xmp template t[N], c[N], l[N], h[N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic] onto p
#pragma xmp distribute l[block] onto low
#pragma xmp distribute h[cyclic(2)] onto high
typedef struct { short x; double y; } point;
long a[N], b[N], on_low[N], on_high[N], rows[N][N], columns[N][N], whole[N];
point points[N], mine[N];
#pragma xmp align [i] with t[i] :: a, points
#pragma xmp align b[i] with c[i]
#pragma xmp align on_low[i] with l[i]
#pragma xmp align on_high[i] with h[i]
#pragma xmp align rows[i][*] with t[i]
#pragma xmp align columns[*][j] with c[j]

static void reset(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) {
    points[i].y = (double)(a[i] = i);
    for (int j = 0; j < N; j++) rows[i][j] = i * N + j;
  }
}

static void collective(void) {
  long one = 0, *heap = malloc(N * sizeof *heap);
  for (int round = 0; round < 3; round++) {
#pragma xmp gmove
    b[:] = a[N - 1:N:-1];
#pragma xmp gmove
    heap[0:N] = b[:];
    CHECK(heap[0] == (round ? 0 : N - 1) + (round == 2) * (N - 1) && heap[5] + heap[6] == N - 1);
#pragma xmp gmove
    a[:] = heap[0:N];
  }
  reset();
#pragma xmp gmove async(1)
  columns[N - 1::-1][:] = rows[:][N - 1:N:-1];
#pragma xmp gmove async(1)
  on_low[:] = a[:];
#pragma xmp wait_async (1)
#pragma xmp gmove
  on_high[1:N - 1] = on_low[0:N - 1];
#pragma xmp gmove
  on_high[0] = 40 + 2;
#pragma xmp gmove
  whole[:] = on_high[:];
  CHECK(whole[0] == 42 && whole[N - 1] == N - 2);
#pragma xmp gmove
  one = columns[0][1];
  CHECK(one == N * N - 2);
#pragma xmp gmove
  rows[3:1][0:N] = b[0:N];
#pragma xmp gmove
  a[1:5:2] = rows[3][0];
#pragma xmp gmove
  a[1:N - 1] = a[0:N - 1];
#pragma xmp gmove
  whole = a;
  CHECK(whole[1] == 0 && whole[2] == N - 1 && whole[3] == 2 && whole[10] == N - 1);
#pragma xmp gmove
  mine[0:2] = points[9:2];
  CHECK(mine[1].y == 10);
  free(heap);
}

static void one_sided(void) {
  long *made;
#pragma xmp align made[i] with c[i]
  made = xmp_malloc(xmp_desc_of(made), N);
  reset();
#pragma xmp barrier
#pragma xmp task on low
  {
#pragma xmp gmove in
    on_low[:] = a[N - 1::-1];
#pragma xmp gmove in async(4)
    whole[0:4] = rows[8:4][2];
#pragma xmp wait_async (4)
    CHECK(whole[3] == 11 * N + 2);
#pragma xmp gmove out
    made[:] = on_low[:];
#pragma xmp gmove out
    on_high[2:5:2] = whole[1];
  }
#pragma xmp barrier
#pragma xmp loop on c[i]
  for (int i = 0; i < N; i++) {
    long opposite;
    CHECK(made[i] == N - 1 - i);
#pragma xmp gmove in
    opposite = made[N - 1 - i];
    CHECK(opposite == i);
  }
#pragma xmp loop on h[i]
  for (int i = 2; i < N; i += 2) CHECK(on_high[i] == 9 * N + 2);
#pragma xmp gmove in
  b[:] = made[:];
#pragma xmp barrier
  free(made);
}

int main(void) {
  reset();
  collective();
  one_sided();
  return passed();
}
