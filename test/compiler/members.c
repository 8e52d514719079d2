// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
#pragma xmp nodes p[*]
#pragma xmp template t[9]
#pragma xmp distribute t[block] onto p
struct field { double part[9]; int steps; };
#pragma xmp align field.part[i] with t[i]
#pragma xmp shadow field.part[1]
struct field named = {.steps = 3}, zeroed = {{0}};
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: an initialiser by position after a distributed member with a shadow
struct field listed = {{0}, 3};
