// RUN: not xmpcc -fsyntax-only -DPLACE %s 2>&1 | %diagnostics --check-prefix=PLACE %s
// RUN: not xmpcc -fsyntax-only -DNAMES %s 2>&1 | %diagnostics --check-prefix=NAMES %s
// RUN: not xmpcc -fsyntax-only -DSECTIONS %s 2>&1 | %diagnostics --check-prefix=SECTIONS %s
// RUN: not xmpcc -fsyntax-only -DCALLS %s 2>&1 | %diagnostics --check-prefix=CALLS %s
// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
int a[4]:[*], b[4][4]:[2][*], plain[4];
double reals[16];
struct { int *next; } list:[*];
#ifdef PLACE
// PLACE: :[[@LINE+1]]:{{[0-9]+}}: error: only a variable at file scope can be a coarray
struct member { int x:[*]; };
// PLACE: :[[@LINE+1]]:{{[0-9]+}}: error: only a variable at file scope can be a coarray
void parameter(int x:[*]);
#endif

void f(void) {
#if defined NAMES
// NAMES: :[[@LINE+1]]:{{[0-9]+}}: error: 'plain' is not a coarray
  plain[0]:[1] = 0;
// NAMES: :[[@LINE+1]]:{{[0-9]+}}: error: expected one cosubscript for each of the 2 codimensions of 'b'
  b[0][0]:[1] = 0;
#elif defined SECTIONS
// SECTIONS: :[[@LINE+1]]:{{[0-9]+}}: error: a section of another image may stand only in a statement that assigns to a section
  g(a[0:2]:[1]);
#elif defined CALLS
// CALLS: :[[@LINE+1]]:{{[0-9]+}}: error: 'xmp_matmul' takes 3 arguments
  xmp_matmul(0, 0);
// CALLS: :[[@LINE+1]]:{{[0-9]+}}: error: expected a whole array
  xmp_sort_up(b[:][1], b[:][1]);
#else
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: sides of different shapes must be plain arrays of one type
  reals[:] = b[:][:]:[0][0];
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: another image's array can be used only by elements
  f(), (void)a:[1];
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a pointer in a coarray means nothing on another image
  plain[0] = list:[1].next[0];
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a cosubscript must be an integer, but this is a 'double'
  plain[0] = a[0]:[0.5];
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: only a variable at file scope can be a coarray
  int local:[*];
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected a coarray of the type 'xmp_lock_t'
#pragma xmp lock (a[0]:[1])
#endif
}
