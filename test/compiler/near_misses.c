// RUN: xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
// RUN: not xmpcc -fsyntax-only -Werror %s 2>&1 | grep 'error: .*xpm'
// RUN: xmpcc -fsyntax-only -Wno-xmp-misspelled-pragma %s 2>&1 | count 0

// CHECK: near_misses.c:[[@LINE+1]]: warning: '#pragma xpm' is ignored; did you mean '#pragma xmp'? [-Wxmp-misspelled-pragma]
#pragma xpm nodes p[*]
// CHECK: :[[@LINE+1]]: warning: '#pragma Xmp' is ignored
#pragma Xmp nodes p[*]
// CHECK: :[[@LINE+1]]: warning: '#pragma xmpnodes' is ignored
#pragma xmpnodes p[*]
// CHECK: :[[@LINE+1]]: warning: '#pragma omp template' is not a directive; did you mean '#pragma xmp template'?
#pragma omp template t[9]

void fill(int* a) {
// CHECK: :[[@LINE+1]]: warning: '#pragma device' is ignored; did you mean '#pragma xmp device'?
#pragma device loop
  for (int i = 0; i < 9; i++) a[i] = i;
// CHECK: :[[@LINE+1]]: warning: '#pragma xm' is ignored
  _Pragma("xm barrier")

// Those of other compilers pass in silence.
#pragma omp parallel for
  for (int i = 0; i < 9; i++) a[i] = i;
#pragma loop count(9)
#pragma distribute point
#pragma ivdep
#if 0
#pragma xpm
#endif
}
