// A modulus that turns out not to be the extent has no shadow to read.
// RUN: xmpcc --no-cuda %s -o %t
// RUN: XMP_DEVICES=none not %mpirun 1 %t 2>&1 | %diagnostics %s
static double u[10], v[10];
#pragma xmp nodes p[*]
#pragma xmp template t[10]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i], shadow [1] :: u, v

int main(int argc, char **argv) {
  const int n = 10 - argc;
#pragma xmp reflect (u) width(/periodic/1)
// CHECK: periods.c:[[@LINE+1]]: error: a subscript of 'u' wraps by a number that is not that dimension's extent
#pragma xmp device loop on t[i]
  for (int i = 0; i < n; i++) v[i] = u[(i + 1) % n];
  return argv == 0;
}
