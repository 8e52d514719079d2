// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
double a[100], b[100][4], c[100], *pointer, x;
#pragma xmp nodes p[*]
#pragma xmp template t[100]
#pragma xmp distribute t[block] onto p
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 't' is declared twice
#pragma xmp template t[5]
#pragma xmp template loose[9][9]
#pragma xmp template flat[9]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected an integer, but this has the type 'double'
#pragma xmp template real[1.5]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: there is no node array named 'r'
#pragma xmp nodes q[2] = r
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'p' has rank 1, but 2 of the template's dimensions are distributed
#pragma xmp distribute loose[block][block] onto p
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 't' is already distributed
#pragma xmp distribute t[block] onto p
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: there is no node array named 't'
#pragma xmp distribute flat[block] onto t
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the template 'flat' is not distributed
#pragma xmp align a[i] with flat[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'b' has 2 dimensions, but 1 subscript is given
#pragma xmp align b[i] with t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: no struct named 'pointer' has a member 'x'
#pragma xmp align pointer.x[i] with t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'x' is not an array
#pragma xmp align x[i] with t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'c' must be aligned before it is given a shadow
#pragma xmp shadow c[1]
#pragma xmp align c[i] with t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'c' is already aligned
#pragma xmp align c[i] with t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a shadow's width cannot be negative
#pragma xmp shadow c[-1]
#pragma xmp template dealt[100]
#pragma xmp template sized[100]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected an array of 'int', with a size for each node
#pragma xmp distribute sized[gblock(a)] onto p
#pragma xmp distribute dealt[cyclic(2)] onto p
#pragma xmp align a[i] with dealt[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a shadow other than '*' in a cyclic dimension is not supported yet
#pragma xmp shadow a[1]
#pragma xmp template later[:]
#pragma xmp distribute later[block] onto p
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'later' is not fixed yet, so only a pointer can be aligned with it here
#pragma xmp align b[i][*] with later[i]
void f(int n) {
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 't' has nothing to fix
#pragma xmp template_fix t[n]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: these formats must be those that the template is distributed by
#pragma xmp template_fix[cyclic] later[n]
  double early[100];
  early[0] = n++;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this directive is needed earlier, or in an outer block, but 'n' does not have its value there
#pragma xmp align early[i] with t[i + n]
}
