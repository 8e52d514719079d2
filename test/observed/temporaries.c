/* Steps whose general kernels search a tree, and fill blocks that each step allocates. */
#include <stdio.h>
#include <stdlib.h>
#define N 4000

struct Node {
  struct Node *below[2];
  int key;
};

static struct Node *grow(int first, int end) {
  if (first == end) return NULL;
  struct Node *node = malloc(sizeof *node);
  node->key = (first + end) / 2;
  node->below[0] = grow(first, node->key), node->below[1] = grow(node->key + 1, end);
  return node;
}

static int depth_of(const struct Node *node, int key) {
  return node->key == key ? 0 : 1 + depth_of(node->below[key > node->key], key);
}

int main(int count, char **arguments) {
  const struct Node *root = grow(0, N);
  double sum = 0;
  for (int step = 0; step < atoi(arguments[1]); step++) {
    double *corners = malloc(8 * N * sizeof *corners);
#pragma xmp device loop
    for (int i = 0; i < N; i++) {
      const int depth = depth_of(root, i);
      if (count > 1)
        for (int k = 0; k < 4; k++) corners[8 * i + 2 * k] = corners[8 * i + 2 * k + 1] = depth + k;
    }
#pragma xmp device loop reduction(+ : sum)
    for (int i = 0; i < 8 * N; i++) sum += corners[i];
    free(corners);
  }
  printf("%.0f\n", sum);
}
