// RUN: not xmpc++ -fsyntax-only %s 2>&1 | FileCheck %s
#include <string>
#include <vector>

#pragma xmp nodes p[*]
#pragma xmp template t[9]
#pragma xmp distribute t[block] onto p
struct One { int value = 1; };
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: an initialiser, or a constructor, that gives a distributed array other values than zero
One ones[9];
double a[9];
#pragma xmp align [i] with t[i] :: ones, a

template <double Function(double)>
void apply(double* values) {
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} in order {{.*}} instantiations differ only in
#pragma xmp device loop
  for (int i = 0; i < 9; ++i) values[i] = Function(i);
}
double half(double x) { return x / 2; }
double twice(double x) { return x * 2; }

void f(std::vector<double>& v, std::string name) {
  apply<half>(v.data());
  apply<twice>(v.data());
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'name' cannot be copied as bytes
#pragma xmp bcast (name)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'a' alone is the address of this node's part
  for (double& each : a) each = 0;
}

struct Field { double part[9]; int steps; };
#pragma xmp align Field.part[i] with t[i]
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: an initialiser that gives a distributed member other values than zero
Field filled{{1, 2}, 0};
