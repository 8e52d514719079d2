/* Spawned calls of every shape, and loops that steal their iterations. */
#include <stdio.h>
#include <stdlib.h>

#define N 3000
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[cyclic] onto p
long steps[N];
#pragma xmp align steps[i] with t[i]

long evens, odds, solutions, weight, by_depth[8], hits[16], leaves;
unsigned seen;
int deepest;

static void odd(int n, char depth);
static void even(int n, char depth) {
  evens += n;
  by_depth[depth % 8] += 1;
  if (n <= 0) return;
#pragma xmp device spawn
  odd(n - 1, depth + 1);
#pragma xmp device spawn
  even(n - 3, depth + 1);
}
static void odd(int n, char depth) {
  odds += 1;
  if (depth > deepest) deepest = depth;
  if (n > 0)
#pragma xmp device spawn
    even(n - 2, depth + 1);
  else
    seen |= 1u << depth;
}

struct board {
  signed char column[8];
  struct { short placed, size; } rows;
};
static void queens(struct board board) {
  if (board.rows.placed == board.rows.size) solutions++;
  for (int column = 0; board.rows.placed < board.rows.size && column < board.rows.size; column++) {
    int row = 0;
    while (row < board.rows.placed && board.column[row] != column &&
           abs(board.column[row] - column) != board.rows.placed - row)
      row++;
    if (row < board.rows.placed) continue;
    struct board next = board;
    next.column[next.rows.placed++] = (signed char)column;
#pragma xmp device spawn
    queens(next);
  }
}

struct node { int left, right; long weight; } nodes[N];
/* The second call has no directive. */
static void walk(const struct node *node, const long *scale) {
  weight += node->weight * *scale;
#pragma xmp device atomic
  hits[node->weight % 16] += 1;
  if (node->left < N) {
#pragma xmp device spawn
    walk(&nodes[node->left], scale);
  }
  if (node->right < N) walk(nodes + node->right, scale);
}

static long seventh(long value) { return value % 7; }
static long third(long value) { return value % 3; }
static void leaf(long (*measure)(long), long value) { leaves += measure(value) + (*measure)(1); }

int main(void) {
#pragma xmp device loop on t[i] reduction(+:evens, odds, by_depth) reduction(max:deepest) reduction(|:seen)
  for (int i = 20; i > 0; i -= 3) even(i, 0);

#pragma xmp device loop reduction(+:solutions)
  for (short size = 4; size <= 8; size++) {
    struct board empty = {{0}, {0, size}};
    queens(empty);
  }

  const long scales[3] = {1, 10, 100};
  for (int i = 0; i < N; i++) nodes[i] = (struct node){2 * i + 1, 2 * i + 2, i * 31L % 101};
#pragma xmp device loop reduction(+:weight)
  for (int i = 0; i < 3; i++) walk(&nodes[i], &scales[i]);
  walk(&nodes[5], scales);

  long marks[40] = {0};
  for (int turn = 0; turn < 2; turn++) {
#pragma xmp device loop reduction(+:leaves)
    for (int i = 0; i < 40; i++) {
      marks[i] += i;
      for (long k = 0; k < (i == 7 ? 20000 : i); k++)
#pragma xmp device spawn
        leaf(seventh, k + turn);
#pragma xmp device spawn
      leaf(&third, i);
    }
  }

  long total = 0;
#pragma xmp device loop on t[i] schedule(steal) reduction(+:total)
  for (int i = 1; i < N; i++) {
    long count = 0;
    for (long x = i; x != 1; x = x % 2 ? 3 * x + 1 : x / 2) count++;
    steps[i] = count;
    total += count;
  }
#pragma xmp device loop on t[i] schedule(steal)
  for (int i = 0; i < N; i++) steps[i] = 3 * steps[i] + 1;
#pragma xmp loop on t[i] reduction(+:total)
  for (int i = 0; i < N; i++) total += steps[i] * (i % 13);
  for (int i = 0; i < 40; i++) total += marks[i] * i + hits[i % 16] * i + by_depth[i % 8] * i;

#pragma xmp task on p[0]
  printf("%ld %ld %d %x %ld %ld %ld %ld\n", evens, odds, deepest, seen, solutions, weight, leaves, total);
  return 0;
}
