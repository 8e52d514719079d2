// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
// Clang itself checks the expressions in directives.
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: use of undeclared identifier 'SIZE'
#pragma xmp template t[SIZE]
void f(void) {
  { int gone; }
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: use of undeclared identifier 'gone'
#pragma xmp bcast (gone)
}
