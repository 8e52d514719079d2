// RUN: not xmpcc -fsyntax-only -DSHAPE %s 2>&1 | %diagnostics --check-prefix=SHAPE %s
// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
double a[9], b[9][9];
double sum(double *);
void f(double *p, int k) {
#ifdef SHAPE
// SHAPE: :[[@LINE+1]]:{{[0-9]+}}: error: this section has 2 dimensions, but the left side has 1
  a[:] = b[:][:];
// SHAPE: :[[@LINE+1]]:{{[0-9]+}}: error: an array section may stand only in a directive, or in a statement that assigns to a section
  a[0] = sum(a[0:3]);
// SHAPE: :[[@LINE+1]]:{{[0-9]+}}: error: this has 2 ranges, but the assignment has 1
#pragma xmp array on t[:][:]
  a[:] = 0;
#else
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the length of 'p' is unknown; write a section such as 'p[0:n]'
  p[:] = 0;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: an assignment to a section cannot hold another assignment
  a[:] = b[k++][:];
  // These are no sections.
  a[k ? 1 : 2] = a[k ?: 3] + a[_Generic(k, int: 1)];
#endif
}
