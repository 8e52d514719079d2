/* Tasks, bcast, the stand-alone reduction, barriers and periodic shadows, none of which has a serial meaning.
   self-checking
   ranks: 4 */
#include <assert.h>
#include <stdio.h>
#include <xmp.h>

#define N 10
int ring[N][N], copy[64];

#pragma xmp nodes p[4]
#pragma xmp nodes q(2, 2)
#pragma xmp template t[N][N]
#pragma xmp distribute t[block][block] onto q
#pragma xmp align ring[i][j] with t[i][j]
#pragma xmp shadow ring[1][1]

static int leave_early(void) {
#pragma xmp task on p[1:2]
  return xmp_num_nodes();
  return 0;
}

static void spread(int values[3]) {
#pragma xmp bcast (values) from p[3]
}

int main(void) {
  const int me = xmpc_node_num();
  assert(xmp_num_nodes() == 4 && xmp_node_num() == me + 1);
  assert(leave_early() == (me == 1 || me == 2 ? 2 : 0) && xmp_num_nodes() == 4);

  int sum = me + 1, row = me, values[3] = {me, me, me};
  struct { short highest; char tag; } pair = {(short)-me, (char)me};
#pragma xmp reduction (+:sum)
#pragma xmp reduction (+:row) on q(:, *)
#pragma xmp reduction (max:pair.highest) on p[1::2]
  assert(sum == 10 && row == (me < 2 ? 1 : 5) && pair.highest == (me == 3 ? -1 : -me) && pair.tag == me);

#pragma xmp bcast (values[1:1]) from q(1, 2)
  assert(values[0] == me && values[1] == 2 && values[2] == me);
  spread(values);
  assert(values[0] == 3 && values[2] == 3);

#pragma xmp task on p(3:4)
  {
    int first = me;
    assert(xmpc_node_num() == me - 2 && xmpc_all_node_num() == me && xmp_all_num_nodes() == 4);
#pragma xmp bcast (first)
#pragma xmp barrier
    assert(first == 2);
#pragma xmp task on t[N - 1][N - 1]
    assert(me == 3 && xmp_num_nodes() == 1);
  }
#pragma xmp barrier on p[0:3]

#pragma xmp device loop
  for (int i = 0; i < 64; i++) copy[i] = me + i;
#pragma xmp device reduction (+:copy)
#pragma xmp device loop
  for (int i = 0; i < 64; i++) copy[i] += me;
#pragma xmp device bcast (copy) from p[1]
  assert(copy[0] == 7 && copy[63] == 7 + 4 * 63);

#pragma xmp device loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) ring[i][j] = i * N + j;
#pragma xmp reflect (ring) width(/periodic/1, /periodic/1:1)
  int wrong = 0;
#pragma xmp device loop on t[i][j] reduction(+:wrong)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) wrong += ring[i - 1][j + 1] != (i + N - 1) % N * N + (j + 1) % N;
  assert(wrong == 0);

#pragma xmp barrier
#pragma xmp task on p[0]
  puts("ok");
  return 0;
}
