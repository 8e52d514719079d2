// A modulus that turns out not to be the extent, or an offset past the shadow, has no shadow to read.
// RUN: xmpcc --no-cuda %s -o %t
// RUN: XMP_DEVICES=none not %mpirun 1 %t 2>&1 | %diagnostics %s
// RUN: XMP_DEVICES=none not %mpirun 1 %t far 2>&1 | %diagnostics --check-prefix=FAR %s
static double u[10], v[10];
#pragma xmp nodes p[*]
#pragma xmp template t[10]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i], shadow [1] :: u, v

int main(int argc, char **argv) {
  const int n = 8 + argc, reach = argc + 1;
#pragma xmp reflect (u) width(/periodic/1)
  if (argc > 1) {
// FAR: periods.c:[[@LINE+1]]: error: a subscript of 'u' wraps {{.*}} further than its shadow reaches
#pragma xmp device loop on t[i]
    for (int i = 0; i < n; i++) v[i] = u[(i + reach) % n];
  }
// CHECK: periods.c:[[@LINE+1]]: error: a subscript of 'u' wraps by a number that is not that dimension's extent
#pragma xmp device loop on t[i]
  for (int i = 0; i < n; i++) v[i] = u[(i + 1) % n];
  return argv == 0;
}
