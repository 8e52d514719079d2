// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
long total, other, table[100];
int current;
struct box { int *inside; };
int twice(int n);

static void plain(int n) { total += n; }
// CHECK-DAG: warning: {{.*}} in order {{.*}}: a spawned call reads 'in', which may overlap the 'out' that
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: note: the cause is here
static void follow(const int *n) { total += *n; }
static void open(struct box box) { total += *box.inside; }
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: spawned calls share 'other' and write it; give the loop a clause such as 'reduction(+:other)'
static void count(int n) { other += n; }
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: each iteration has its own 'current', which a spawned call cannot see; pass it as an argument
static void peek(void) { total += current; }
// CHECK-DAG: warning: the device loop runs in order on one thread of each node: a spawned call writes 'table'
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: note: the cause is here
static void mark(int n) { table[n] = 1; }
// CHECK-DAG: warning: {{.*}} in order {{.*}}: a spawned call reads 'table', which the loop writes meanwhile
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: note: the cause is here
static void look(int n) { total += table[n]; }
static void deep(int n) {
  if (n == 0) return;
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: note: it reaches this spawn
#pragma xmp device spawn
  deep(n - 1);
}

void mistakes(void) {
#pragma xmp device spawn
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: expected a call of a 'void' function after 'device spawn'
  twice(1);

// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: this loop's workers steal from each other, so it cannot have a 'ratio'
#pragma xmp device loop ratio(0.5)
  for (int i = 0; i < 9; i++) deep(i);
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: this loop's workers steal from each other, so another schedule, {{.*}} has no effect
#pragma xmp device loop schedule(static)
  for (int i = 0; i < 9; i++) deep(i);

#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 9; i++) {
    int own = i;
#pragma xmp device spawn
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: a spawned call runs later, so it cannot be given the address of a local
    follow(&own);
  }
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 9; i++) {
    int own[2] = {i, i};
    struct box box = {own};
#pragma xmp device spawn
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: a spawned call runs later, so it cannot be given the address of a local
    open(box);
  }
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 9; i++)
#pragma xmp device spawn
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: the reduction variable 'total' may be read only in its own update
    plain(total);
#pragma xmp device loop
  for (int i = 0; i < 9; i++)
#pragma xmp device spawn
    count(i);
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 9; i++) {
    current = i;
#pragma xmp device spawn
    peek();
  }
#pragma xmp device loop
  for (int i = 0; i < 9; i++)
#pragma xmp device spawn
    mark(i);
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 9; i++) {
    table[i] = i;
#pragma xmp device spawn
    look(i);
  }
}

void overlapping(int *in, int *out) {
#pragma xmp device loop reduction(+:total)
  for (int i = 0; i < 9; i++) {
#pragma xmp device spawn
    follow(in + i);
    out[i] = 1;
  }
}
