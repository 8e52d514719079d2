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
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected a node array's name, or '*'
#pragma xmp nodes q[2] = 2
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: at most 7 dimensions are allowed
#pragma xmp template t[1][1][1][1][1][1][1][1]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the array and the template need the same number of colons
#pragma xmp align a[:] with t[:][:]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected 'block', 'block(n)', 'cyclic', 'cyclic(n)', 'gblock(sizes)' or '*'
#pragma xmp distribute t[blok] onto p
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected 'onto'
#pragma xmp distribute t[block]
// CHECK: :[[@LINE+1]]:39: error: a directive ends with its line; remove the ';'
#pragma xmp distribute t[block] onto p;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected an index name with an optional offset
#pragma xmp align a[i] with t[2 * i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected one of the array's index names, or '*'
#pragma xmp align a[i] with t[j]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'barrier' directive must stand inside a function
#pragma xmp barrier
void f(int s) {
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected only one of 'in' and 'out'
#pragma xmp gmove in out
  a[0:2] = a[2:2];
// CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: expected ';'
#pragma xmp gmove
  a[0] = s + 1;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'ratio' fixes the split, so the schedule can only be 'static'
#pragma xmp device loop ratio(0.5) schedule(dynamic)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected 'static', {{.*}}'steal'
#pragma xmp device loop on t[i] schedule(fastest)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: unexpected 'ratio' in a 'loop' directive; its clauses are on, reduction
#pragma xmp loop on t[i] ratio(0.5)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'ratio' may be given only once
#pragma xmp device loop ratio(0.5) ratio(1)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected an 'on' clause
#pragma xmp loop (i)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected a reduction operator: - + * & | ^ && || max min
#pragma xmp reduction (avg:s)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: only a maximum or a minimum takes locations
#pragma xmp reduction (+:s/s/)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected 'in' or 'out'
#pragma xmp device replicate_sync
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'device loop' directive must be followed by a 'for' loop
#pragma xmp device loop
  while (s) s--;
  if (s)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: a 'barrier' directive is the whole body of this statement
#pragma xmp barrier
    s++;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: unknown directive 'barier'
  _Pragma("xmp barier")
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a loop takes only one of 'expand', 'margin' and 'peel_and_wait'
#pragma xmp loop on t[i] expand(1) margin(1)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: an 'array' directive must be followed by an assignment to an array section
#pragma xmp array on t
  s = 1;
  struct inner {
    int member[4];
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: an 'align' directive cannot stand among a struct's members
#pragma xmp align member[i] with t[i]
  };
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a 'task' directive must be followed by a statement
#pragma xmp task on p[0]
}
