// RUN: xmpcc -fsyntax-only --print-ir %s | FileCheck %s
double a[64][64], b[64][64], c[64][64];

static double clamp(double x) {
  if (x < 0) return 0;
  return x;
}

void f(int n) {
  int i, j, k;
  double scale;
#pragma xmp device loop
  for (i = 0; i < n; i++)
    for (k = 0; k < n; k++)
      for (j = 0; j < n; j++) {
        const int row = k + 1;
        scale = clamp(a[i][k]);
        c[i][j] += scale * b[row][j];
      }
}
// CHECK-LABEL: after lower
// CHECK: while (k_ < n_)
// CHECK: goto done
// CHECK-LABEL: after structure-exits
// CHECK-NOT: goto
// CHECK: } else {
// CHECK-LABEL: after recognise-loops
// CHECK: for (int k_ = 0; (long)k_ < (long)n_; k_ += 1)
// CHECK-LABEL: after propagate-indices
// CHECK-NOT: row_
// CHECK: double scale_ = clamp_;
// CHECK-NEXT: b_[(long)(k_ + 1) * 64L + (long)j_]
// CHECK-LABEL: after deepen-nest
// CHECK-NEXT: for (int i_
// CHECK-NEXT: for (int j_
// CHECK-NEXT: for (int k_
// CHECK-LABEL: after promote-accumulators
// CHECK: double c_2_ = 0L < (long)n_ ? [[ELEMENT:c_\[.*\]]] : 0.0;
// CHECK: c_2_ = c_2_ + scale_ *
// CHECK: [[ELEMENT]] = c_2_;
