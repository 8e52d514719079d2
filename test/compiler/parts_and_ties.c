// RUN: not xmpcc -fsyntax-only %s 2>&1 | FileCheck %s --implicit-check-not=error:
double a[40], w[3][40];
#pragma xmp nodes p[*]
#pragma xmp template t[40]
#pragma xmp distribute t[block] onto p
#pragma xmp align a[i] with t[i]
#pragma xmp align w[*][i] with t[i]
double later(const double *f, int i);

void parts(int k, int first) {
  const double *row = w[k], *shifted = w[k];
  shifted -= first;
#pragma xmp loop on t[i]
  for (int i = 0; i < 40; i++) {
    const double *either = i % 2 ? w[0] : w[1], *table[2] = {w[0], w[2]};
    // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'row' points to this node's part of a distributed array
    a[i] = row[i];
    // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'either' points to this node's part
    a[i] += either[i];
    // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'table[1]' points to this node's part
    a[i] += table[1][i];
    // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'later' gets the address of this node's part
    a[i] += later(w[0], i);
    a[i] += row[i - first] + *(row + i - first) + shifted[i];
  }
}
double later(const double *f, int i) { return f[i]; }

int ties(void) {
  double most = 0;
  int at = 0;
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: the loop's tests do not show which of equal values gives the location; write 'firstmax' or 'lastmax'
#pragma xmp loop on t[i] reduction(max : most / at /)
  for (int i = 0; i < 40; i++)
    if (a[i] - most >= 0) most = a[i], at = i;
  return at;
}
