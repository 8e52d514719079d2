// RUN: xmpcc -fsyntax-only -Rpass=xmp %s 2>&1 | %diagnostics --implicit-check-not=remark: %s
// RUN: xmpcc -fsyntax-only %s 2>&1 | count 0
double a[100], b[100], *table;
int where[100];
void elsewhere(void);

int main(void) {
  double t;
  a[0] = 1;
  for (int step = 0; step < 9; step++) {
// CHECK: :[[@LINE+4]]:{{[0-9]+}}: remark: this loop can run on CPU workers and on devices [-Rpass=xmp]
// CHECK: :[[@LINE+3]]:{{[0-9]+}}: remark: privatised: 't'
// CHECK: :[[@LINE+2]]:{{[0-9]+}}: remark: on CPU workers: Iterations over 'i' run in SIMD lanes
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: on devices: Threads run across 'i'
#pragma xmp device loop
    for (int i = 0; i < 100; i++) t = a[i] * 2, b[i] += t;
// CHECK-COUNT-3: :[[@LINE+1]]:{{[0-9]+}}: remark:
#pragma xmp device loop
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this gives 'table' no extent, so devices get its whole block, or what 'device replicate (table[0:n])'
    for (int i = 0; i < 100; i++) a[i] = table[where[i]];
// CHECK: :[[@LINE+2]]:{{[0-9]+}}: remark: the host reads 'b': those elements come back from devices
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: the host writes 'a': those elements come back from devices, and go out again
    a[step] = b[0];
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: 'elsewhere' is not visible and may touch any data, so pages come back from devices as they are touched
    elsewhere();
  }
}
