// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
double a[100];
// CHECK: syntax.c:[[@LINE+3]]:13: error: unknown directive 'nods'; did you mean 'nodes'?
// CHECK-NEXT: #pragma xmp nods p[*]
// CHECK-NEXT: | ^
#pragma xmp nods p[*]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected a directive's name
#pragma xmp
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected ']'
#pragma xmp nodes p[4
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a node array made of another's nodes is not supported yet
#pragma xmp nodes q[2] = p[0:2]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: at most 7 dimensions are allowed
#pragma xmp template t[1][1][1][1][1][1][1][1]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a gblock whose sizes are fixed later is not supported yet
#pragma xmp distribute t[gblock(*)] onto p
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected 'block', 'block(n)', 'cyclic', 'cyclic(n)', 'gblock(sizes)' or '*'
#pragma xmp distribute t[blok] onto p
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected 'onto'
#pragma xmp distribute t[block]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected 'i', 'i + offset' or 'i - offset'
#pragma xmp align a[i] with t[2 * i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected one of the array's index names, or '*'
#pragma xmp align a[i] with t[j]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'barrier' directive must stand inside a function
#pragma xmp barrier
void f(int s) {
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the 'in' clause is not supported yet
#pragma xmp gmove in
  a[0:2] = a[2:2];
// CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: expected ';'
#pragma xmp gmove
  a[0] = s + 1;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'ratio' fixes the split, so the schedule can only be 'static'
#pragma xmp device loop ratio(0.5) schedule(dynamic)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the schedule 'steal' is not supported yet
#pragma xmp device loop on t[i] schedule(steal)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: unexpected 'ratio' in a 'loop' directive; its clauses are on, reduction
#pragma xmp loop on t[i] ratio(0.5)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'ratio' may be given only once
#pragma xmp device loop ratio(0.5) ratio(1)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected an 'on' clause
#pragma xmp loop (i)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected a reduction operator: - + * & | ^ && || max min
#pragma xmp reduction (avg:s)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the reduction 'firstmax' is not supported yet
#pragma xmp reduction (firstmax:s)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected 'in' or 'out'
#pragma xmp device replicate_sync
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'device loop' directive must be followed by a 'for' loop
#pragma xmp device loop
  while (s) s--;
  if (s)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'barrier' directive cannot be the body of a statement by itself
#pragma xmp barrier
    s++;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a directive in _Pragma is not supported yet
  _Pragma("xmp barrier")
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'task' directive must be followed by a statement
#pragma xmp task on p[0]
}
