// RUN: not xmpcc -fsyntax-only %s 2>&1 | FileCheck %s
#include <string.h>
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: an initialiser, or a constructor, that gives a distributed array other values than zero
double a[100], b[100] = {1}, plain[100];
#pragma xmp nodes p[*]
#pragma xmp template t[100]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: a, b
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: the distributed array 'a' has no fixed address
double *early = &a[3];
void take(double *part, int n) {
#pragma xmp loop on t[i]
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: 'part' points to this node's part of 'a', so it takes no global subscript
  for (int i = 0; i < n; i++) part[i] = 0;
  static int next[100];
#pragma xmp loop on t[i]
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'a' alone is the address of this node's part; for a global index write '&a[k]'
  for (int i = 0; i < n; i++) a[i] = *(a + next[i]);
#pragma xmp loop on t[i]
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: 'a' alone is the address of this node's part, but this takes it for the whole array
  for (int i = 0; i < n; i++) take(a, next[i]);
#pragma xmp loop on t[i]
  for (int i = 0; i < n; i++) {
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'a' alone is the address of this node's part; for a global index
    a[i] = (a + 1)[i];
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'a' alone is the address of this node's part; for a global index
    a[i] = ((const double *)a)[i];
  }
}
int main(void) {
  double x, *p = plain;
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'a' alone is the address of this node's part, but this takes it for the whole array
  memset(a, 0, sizeof a);
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: 'a' alone is the address of this node's part
  take(a, 100);
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'a' alone is the address of this node's part, but this takes it for the whole array
  for (double *each = a; each < a + 100; each++) *each = 0;
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: every node uses 'a' here, but holds only its own part
  x = a[99];
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: 'a' has no shadow
#pragma xmp reflect (a)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: the type 'double' cannot be reduced by '&'
#pragma xmp reduction (&:x)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: the length of 'p' is unknown; write a section such as 'p[0:n]'
#pragma xmp bcast (p)
  int four[4];
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: this section reaches outside 'four', whose extent is 4
#pragma xmp bcast (four[1:4])
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: the nodes hold different parts of 'a'
#pragma xmp bcast (a)
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: there is no template or node array named 'q'
#pragma xmp barrier on q
#pragma xmp loop on t[i]
  for (int i = 1; i < 99; i++) {
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: 'plain' is not aligned
    plain[i] = 0;
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: this reaches 1 above the iteration's own element of 'a', past its shadow
    x += a[i + 1];
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: this subscript does not follow 'i'
    for (int j = 0; j < 100; j++) x += a[j];
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: this subscript wraps around 'a', which needs a shadow and a 'reflect'
    x += a[(i + 1) % 100];
  }
}
