// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
double a[12], b[12][4], row[4];
#pragma xmp nodes p[*], q[2][*]
#pragma xmp template t[12], u[12][4]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute u[block][block] onto q
#pragma xmp align a[i] with t[i]
void show(double);

void shapes(int n) {
#pragma xmp gmove
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this side has the shape [6], but the other has the shape [5]
  a[0:5] = b[0:6][1];
#pragma xmp gmove
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this side has the shape [5], but the other has the shape [4]
  row[:] = a[2::2];
#pragma xmp gmove
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this side has the shape [?][4], but the other has the shape [3]
  a[0:3] = b[0:n][:];
  // These may all agree.
#pragma xmp gmove
  a[0:4] = b[0:n][:];
#pragma xmp gmove
  b[3:1][:] = a[11::-3];
#pragma xmp gmove
  a[:] = row[2];
}

void twice(int n) {
  double sum = 0, most = 0, other = 0;
#pragma xmp loop on t[i] reduction(+:sum, other) reduction(max:most)
  for (int i = 0; i < 12; i++) sum += a[i], other += 1, most = i;
  show(sum);
  other = n;
  if (n > 0) {
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: 'sum' is already reduced, so this counts the result once for each node
#pragma xmp reduction (+:sum, other)
  }
#pragma xmp reduction (max:most)
#pragma xmp reduction (+:row)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: 'row' is already reduced
#pragma xmp reduction (+:row)

#pragma xmp loop on t[i] reduction(+:sum)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: this ends only this node's iterations, so 'sum' also counts
  for (int i = 0; i < 12; i++) if ((sum += i) > n) break;

  // Each of these covers one dimension of the nodes.
#pragma xmp loop on u[i][*] reduction(+:sum)
  for (int i = 0; i < 12; i++) sum += i;
#pragma xmp reduction (+:sum) on q[*][:]
}
