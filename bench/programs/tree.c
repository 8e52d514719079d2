/* Builds a balanced tree of a million nodes, and searches it in five loops. It prints the seconds of the building, or,
   given a number, of that loop. */
#include <stdio.h>
#include <stdlib.h>
#include "stopwatch.h"

#define NODES 1000000

struct node {
  long key;
  double value;
  struct node *left, *right;
};

static struct node *build(long first, long end) {
  if (first == end) return NULL;
  struct node *node = malloc(sizeof *node);
  node->key = (first + end) / 2;
  node->value = 0.5 * node->key;
  node->left = build(first, node->key);
  node->right = build(node->key + 1, end);
  return node;
}

static double find(const struct node *node, long key) {
  return key == node->key ? node->value : find(key < node->key ? node->left : node->right, key);
}

int main(int count, char **arguments) {
  double start = stopwatch(), sum = 0;
  const struct node *root = build(0, NODES);
  double seconds = stopwatch() - start;
  for (int loop = 0; loop < 5; loop++) {
    start = stopwatch();
#pragma xmp device loop reduction(+:sum)
    for (int i = 0; i < 1000; i++) sum += find(root, 997 * i + loop);
    if (count > 1 && loop == atoi(arguments[1])) seconds = stopwatch() - start;
  }
  fprintf(stderr, "seconds: %.5f\n", seconds);
  printf("%.1f\n", sum);
  return 0;
}
