/* Pointers and references that reach more than their types tell: flat matrices, end pointers, rows that count from 20,
   and base classes. Also trees among stale bytes, tables of functions, and a named result.
   xmpcc: -std=c++20   ranks: 1 */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>
enum { N = 512, ROWS = 32, WIDE = N / ROWS };

static long out[N];
static int order[N];
static double matrix[ROWS][WIDE];
// The end of each is the start of another, in whichever order they are placed.
double first[N], second[N], third[N];

static void show(const char *what) {
  long sum = 0;
  for (int i = 0; i < N; i++) sum += out[i] * (i % 7 + 1), out[i] = 0;
  std::printf("%s %ld\n", what, sum);
}

static void flat(double (*rows)[WIDE]) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) (&matrix[0][0])[order[i]] = i;
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = static_cast<long>((&matrix[1][2])[order[i] - WIDE - 2]);
  show("from an element");
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = static_cast<long>(*(*rows + order[i]));
  show("from the first row");
}

static void backward(double *all) {
  struct { double *begin, *end; } ranges[ROWS];
  for (int i = 0; i < N; i++) all[i] = i;
  for (int i = 0; i < ROWS; i++) ranges[i] = {all + i * WIDE, all + (i + 1) * WIDE};
#pragma xmp device loop
  for (int i = 0; i < ROWS; i++)
    for (const double *at = ranges[i].end; at > ranges[i].begin;) out[i] += static_cast<long>(*--at);
  show("backward");
}

static void offset_rows(int lowest) {
  double *rows[ROWS];
  for (double *&row : rows) row = static_cast<double *>(std::calloc(9, sizeof *row)) - lowest;
#pragma xmp device loop
  for (int i = 0; i < ROWS; i++)
    for (int j = lowest; j < lowest + 9; j++) rows[i][j] = i * j;
  for (int i = 0; i < ROWS; i++) out[i] = static_cast<long>(rows[i][lowest + i % 9]), std::free(rows[i] + lowest);
  show("offset rows");
}

static void band() {
  double *rows[N];
  int low[N], high[N];
  for (int i = 0; i < N; i++) {
    low[i] = i < 5 ? 0 : i - 5, high[i] = i + 5;
    rows[i] = static_cast<double *>(std::malloc((high[i] - low[i]) * sizeof(double))) - low[i];
    for (int j = low[i]; j < high[i]; j++) rows[i][j] = i + j;
  }
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int j = low[i]; j < high[i]; j++) out[i] += static_cast<long>(rows[i][j]) * j;
  show("band");
}

static double halves(const double *all, int low, int high) {
  return low == high ? all[low] : halves(all, low, (low + high) / 2) + halves(all, (low + high) / 2 + 1, high);
}

static void neighbours(int rows, int columns) {
  const double *ends[] = {first + N, second + N, third + N};
  for (int i = 0; i < N; i++) first[i] = i, second[i] = 2 * i, third[i] = 5 * i;
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = static_cast<long>(halves(ends[i % 3] - N, i / 2, i));
  show("from ends");
  std::vector<long> padded(N + 2, 7);
  const std::span<long> interior(padded.data() + 1, N);
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = (&interior[i])[-1] + (&interior[i])[1];
  show("around a span");
  static struct { long x[N], y[N], z[N]; } common;
  const long *all = common.x;
  for (int i = 0; i < N; i++) common.y[i] = i;
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = common.z[i] = all[order[i] + N];
  show("the next member");
  auto *empty = reinterpret_cast<long (*)[rows][columns]>(out);
#pragma xmp device loop
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < columns; j++) empty[i][1][j] = 1;
  show("empty rows");
}

struct Model {
  virtual long at(int i) const = 0;
  long scale = 2;
};
struct Table : Model {
  long at(int i) const override { return scale * values[i % 40]; }
  long values[40] = {1, 2, 3};
};
// Only a static object's first value names its virtual table.
struct Line : Model {
  long at(int i) const override { return scale * i + offset; }
  long offset = 5;
};
static Line line;
struct Left : virtual Table {};

static void evaluate(const Model &model) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = model.at(i);
  show("through a base");
}

static void from_element(const int &start, const Left &left) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = (&start)[i] + left.values[i % 4];
  show("from a reference");
}

// Each object is taken for each class, so a small one's neighbours must not count as its members.
struct Small {
  virtual void add(int step) { parts[0] += step; }
  virtual long sum() const { return parts[0]; }
  long parts[5] = {};
};
struct Large : Table, Small {
  void add(int step) override { many[1999] += step, values[0] ^= step, more.back() += step; }
  long sum() const override { return many[1999] + values[0] + more[699]; }
  long many[2000] = {};
  std::vector<long> more = std::vector<long>(700, 4);
};

static void mixed_sizes() {
  std::vector<Small *> all;
  for (int i = 0; i < N; i++) all.push_back(i % 3 ? new Small : new Large);
  for (int step = 0; step < 3; step++) {
#pragma xmp device loop
    for (int i = 0; i < N; i++) all[i]->add(step + i);
#pragma xmp device loop
    for (int i = 0; i < N; i++) out[i] += all[i]->sum();
  }
  show("mixed sizes");
}

static long doubled(int i) { return 2L * i; }
static long squared(int i) { return 1L * i * i; }
long (*formulas[2])(int) = {doubled, squared};

struct Counted {
  explicit Counted(int value) : value(value) {}
  Counted(const Counted &other) : value(other.value + 100) {}
  int value;
};
static Counted named(int i) {
  Counted result(i);
  result.value++;
  return result;
}

struct Node {
  Node *below[2];
  long key;
};
static long descend(const Node *node, int way) { return node ? node->key + descend(node->below[way & 1], way >> 1) : 0; }

// The unused nodes hold whatever the calls before have left on the stack.
[[gnu::noinline]] static void tree_on_stack() {
  Node pool[2000];
  for (int i = 0; i < 127; i++) pool[i] = {{i < 63 ? &pool[2 * i + 1] : nullptr, i < 63 ? &pool[2 * i + 2] : nullptr}, i};
  const Node *root = pool;
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = descend(root, i);
  show("tree");
}

int main() {
  for (int i = 0; i < N; i++) order[i] = i * 5 % N;
  flat(matrix);
  for (double *each : {first, second, third}) backward(each);
  for (int lowest : {1, 10, 20, 23}) offset_rows(lowest);
  mixed_sizes(), band(), neighbours(2, order[0]);
  evaluate(Table()), evaluate(line);
  from_element(order[0], Left());
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = formulas[i % 2](i);
  show("table of functions");
#pragma xmp device loop
  for (int i = 0; i < N; i++) out[i] = named(i).value;
  show("named result");
  for (int round = 0; round < 3; round++) tree_on_stack();
}
