/* General kernels in C: pointers in memory, recursion, unions, strings, scratch space and updates that may meet. ranks: 1 */
#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define N 600

typedef struct Node {
  int key;
  double weight;
  struct Node *left, *right;
} Node;

static Node *insert(Node *tree, int key) {
  if (!tree) {
    tree = calloc(1, sizeof *tree);
    tree->key = key, tree->weight = key % 13;
  } else if (key < tree->key) {
    tree->left = insert(tree->left, key);
  } else {
    tree->right = insert(tree->right, key);
  }
  return tree;
}

static double weight_between(const Node *tree, int low, int high) {
  if (tree == NULL) return 0;
  double sum = low <= tree->key && tree->key < high ? tree->weight : 0;
  if (low < tree->key) sum += weight_between(tree->left, low, high);
  return tree->key < high ? sum + weight_between(tree->right, low, high) : sum;
}

static int is_odd(unsigned n);
static int is_even(unsigned n) { return n == 0 ? 1 : is_odd(n - 1); }
static int is_odd(unsigned n) { return n == 0 ? 0 : is_even(n - 1); }

static void trees(void) {
  static double found[N];
  Node *root = NULL;
  for (int k = 0; k < 2000; k++) root = insert(root, k * 7919 % 2003);
  for (int round = 0; round < 3; round++) {
    double sum = 0;
#pragma xmp device loop reduction(+:sum)
    for (int i = 0; i < N; i++) sum += found[i] = weight_between(root, i, i + 40) + is_even(i % 50);
    printf("tree %.1f %.1f\n", sum, found[N / 3]);
    root->right->weight += 100;
    insert(root, 77);
    // A link changes, and then a node moves to a block of another size.
    Node **link = &root->right->left, *moved = calloc(2, sizeof *moved);
    if (round == 0) root->right->right->left = NULL;
    if (round == 1) *moved = **link, moved->weight += 3, free(*link), *link = moved;
  }
  long depths = 0;
#pragma xmp device loop reduction(+:depths)
  for (int i = 0; i < N; i++) {
    const Node *waiting[64];
    int count = 0;
    for (const Node *at = root; at != NULL && count < 64; at = i < at->key ? at->left : at->right) waiting[count++] = at;
    while (count > 0) depths += waiting[--count]->key % 5;
  }
  printf("paths %ld\n", depths);
}

struct Link {
  struct Link *next;
  float value;
};

static void lists(void) {
  struct Link *heads[N] = {0};
  for (int k = 0; k < 5 * N; k++) {
    struct Link *made = malloc(sizeof *made);
    *made = (struct Link){heads[k * 31 % N], k % 9};
    heads[k * 31 % N] = made;
  }
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (struct Link *each = heads[i]; each; each = each->next) each->value += i % 4;
  double sum = 0;
  for (int i = 0; i < N; i++)
    for (struct Link *each = heads[i]; each; each = each->next) sum += each->value * (i % 3);
  printf("lists %.1f\n", sum);
}

/* Subscripts count from 1. */
static double **matrix(int rows, int columns) {
  double **table = (double **)malloc(rows * sizeof *table) - 1;
  for (int i = 1; i <= rows; i++) table[i] = (double *)calloc(columns, sizeof **table) - 1;
  return table;
}

static void rows(void) {
  int i, j, n = 120;
  double **u = matrix(n, n), **v = matrix(n, n), mean, largest = 0;
  for (i = 1; i <= n; i++) u[i][i] = i;
  for (int step = 0; step < 4; step++) {
#pragma xmp device loop reduction(max:largest)
    for (i = 2; i < n; i++)
      for (j = 2; j < n; j++) {
        mean = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4;
        v[i][j] += mean;
        if (mean > largest) largest = mean;
      }
    double **swap = u;
    u = v, v = swap;
  }
  printf("rows %d %.6f %.6f\n", i, u[60][61], largest);
}

static int by_first(const void *left, const void *right) { return (int)(**(double *const *)left - **(double *const *)right); }

/* Pointers that an iteration moves, and then follows. */
static void buffers(void) {
  static struct Buffer { double *values; int count; } now[50], before[50];
  static double *levels[50][3];
  for (int i = 0; i < 50; i++) {
    now[i] = (struct Buffer){calloc(100, sizeof(double)), 100}, before[i] = (struct Buffer){calloc(100, sizeof(double)), 100};
    now[i].values[0] = i;
    for (int k = 0; k < 3; k++) *(levels[i][k] = malloc(sizeof(double))) = (i + 2 * k) % 3;
  }
  for (int step = 0; step < 3; step++) {
#pragma xmp device loop
    for (int i = 0; i < 50; i++) {
      const struct Buffer kept = now[i];
      now[i] = before[i], before[i] = kept;
      qsort(levels[i], 3, sizeof **levels, by_first);
      for (int k = 0; k < now[i].count; k++) now[i].values[k] = before[i].values[k] + *levels[i][2];
    }
    printf("buffers %g %g\n", now[20].values[0], before[20].values[0]);
  }
}

struct __attribute__((packed)) Record {
  char tag;
  double mass;
  unsigned kind : 3, age : 19;
  short charge;
};
static const char *const kNames[] = {"hydrogen", "helium", "lithium"};
static double twice(double x) { return 2 * x; }
static double halved(double x) { return x / 2; }
static double (*const kLaws[])(double) = {twice, halved, sqrt};

static void records(void) {
  static struct Record all[N];
  long total = 0;
#pragma xmp device loop reduction(+:total)
  for (int i = N - 1; i >= 0; i -= 1) {
    union {
      float real;
      unsigned bits;
    } cast = {i + 0.5f};
    char name[16];
    int exponent;
    strcpy(name, kNames[i % 3]);
    all[i] = (struct Record){name[1], kLaws[i % 3](i) + frexp(i, &exponent), i % 8, i * 601, -i};
    total += (cast.bits >> 20) + strlen(name) + (strcmp(name, "helium") < 0) + exponent + __builtin_clz(i + 1) + __builtin_bswap16(i) +
             (fpclassify(i - 1.0) == FP_ZERO) + lround(cabs(CMPLX(i, 1) / CMPLX(1, 2)));
  }
  printf("records %ld %c %.4f %u %u %d\n", total, all[5].tag, all[5].mass, all[13].kind, all[599].age, all[7].charge);
}

static void copy_bytes(void *to, const void *from, size_t count) {
  char *next = to;
  for (const char *each = from; count-- > 0;) *next++ = *each++;
}

static void bytes(void) {
  static struct Link {
    int factor;
    const double *target;
  } links[N], copies[N];
  static double left[N], right[N], results[N];
  for (int i = 0; i < N; i++) left[i] = i, right[i] = -3 * i, links[i] = (struct Link){i % 5, i % 2 ? &left[N - i] : &right[i]};
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    struct Link own;
    copy_bytes(&own, &links[i], sizeof own);
    copy_bytes(&copies[i], &links[N - 1 - i], sizeof own);
    results[i] = own.factor * *own.target + *copies[i].target;
  }
  printf("bytes %.1f %.1f\n", results[7], results[N - 2]);
}

static void updates(void) {
  static int bin[N], order[N], counts[16], list[N], length;
  static double moved[N];
  for (int i = 0; i < N; i++) bin[i] = i * i % 16, order[i] = i * 7 % N;
  int last = -1;
#pragma xmp device loop
  for (int i = 0; i < N; i++) counts[bin[i]] += i;
#pragma xmp device loop lastprivate(last)
  for (int i = 0; i < N; i++) {
    assert(order[i] >= 0);
    moved[order[i]] = 2 * moved[order[i]] + i;
    last = order[i];
  }
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    if (bin[i] == 4) {
      int end;
#pragma xmp device atomic
      end = ++length;
      list[end - 1] = i;
    }
  long listed = 0;
  for (int k = 0; k < length; k++) listed += list[k];
  printf("updates %d %d %.1f %d %d %ld\n", counts[1], counts[9], moved[14], last, length, listed);
}

/* A device need not be sent what every iteration overwrites, but must get all else. */
static void fills(int all) {
  static double whole[N][4], guarded[N], gapped[N][4], cut[N][4], reversed[N];
  for (int i = 0; i < N; i++) {
    guarded[i] = reversed[i] = -i;
    for (int k = 0; k < 4; k++) whole[i][k] = gapped[i][k] = cut[i][k] = -i - k;
  }
#pragma xmp device loop
  for (int i = 0; i < N - 9; i++) {
    const int even = is_even(i % 8);
    for (int k = 0; k < 4; k++) whole[i + 5][k] = even + k;
    if (all || i > 400) guarded[i] = even;
    for (int k = 0; k < 4; k += 2) gapped[i][k] = even;
    for (int k = 0; k < 4; k++) {
      cut[i][k] = even;
      if (even) break;
    }
    reversed[N - 1 - i] = even;
  }
  double sum = 0;
  for (int i = 0; i < N; i++)
    for (int k = 0; k < 4; k++) sum += (1 + i % 3) * (whole[i][k] + guarded[i] + gapped[i][k] + cut[i][k] + reversed[i]);
  printf("fills %.0f\n", sum);
}

static int by_tens(const void *left, const void *right) { return (int)*(const double *)left / 10 - (int)*(const double *)right / 10; }

static void scratch(int n, double *line, double (*grid)[n]) {
#pragma xmp device loop firstprivate(line[1:n])
  for (int i = 0; i < N; i++) {
    double *own = calloc(n, sizeof *own), sized[n];
    for (int k = 0; k < n; k++) sized[k] = own[k] + (line[k + 1] += i);
    for (int k = 0; k < n; k++) grid[i][k] = sized[n - 1 - k], line[k + 1] -= i;
    qsort(grid[i], n, sizeof **grid, by_tens);
    free(own);
  }
}

int main(void) {
  static double line[8] = {0, 1, 2, 3, 4, 5}, grid[N][5];
  trees(), lists(), rows(), buffers(), records(), bytes(), updates(), fills(0), fills(1);
  scratch(5, line, grid);
  printf("scratch %.1f %.1f\n", grid[77][1] + 2 * grid[7][1], line[2]);
}
