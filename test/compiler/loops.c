// RUN: not xmpcc -fsyntax-only %s 2>&1 | %diagnostics %s
double a[100], b[100], m[100][100];
#pragma xmp nodes p[*]
#pragma xmp template t[100]
#pragma xmp distribute t[block] onto p
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]
void shapes(int n) {
#pragma xmp loop on t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected the index to move by a fixed step
  for (int i = 1; i < n; i *= 2) a[i] = 0;
#pragma xmp loop on t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected the index to be compared with an integer bound
  for (int i = 0; i * i < n; i++) a[i] = 0;
#pragma xmp loop on t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the loop over 'i' cannot change 'n'
  for (int i = 0; i < n; i++) n--;
#pragma xmp device loop on t[i]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: control cannot jump out of a distributed loop
  for (int i = 0; i < n; i++) if (a[i]) break;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: no subscript of 'on' is the loop's index, 'i'
#pragma xmp loop on t[n]
  for (int i = 0; i < n; i++) a[i] = 0;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'k' is not the index of a loop that is tightly nested
#pragma xmp device loop (i, k)
  for (int i = 0; i < n; i++) b[i] = 0;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected a ratio from 0 to 1
#pragma xmp device loop ratio(1.5)
  for (int i = 0; i < n; i++) b[i] = 0;
#pragma xmp device loop on t[i]
// CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: this reaches 2 below
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the iterations over 'i' are not independent
  for (int i = 2; i < n; i++) a[i] = a[i - 2];
}

double sharing(int n) {
  double sum = 0, last, *p = b;
#pragma xmp device loop
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: iterations share 'sum' and write it; add a clause such as 'reduction(+:sum)'
  for (int i = 0; i < n; i++) sum += b[i];
#pragma xmp device loop
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: iterations share the pointer 'p'
  for (int i = 0; i < n; i++) *p++ = 0;
#pragma xmp device loop reduction(+:sum)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the reduction variable 'sum' may be read only in its own update
  for (int i = 0; i < n; i++) b[i] = sum += b[i];
#pragma xmp device loop reduction(+:sum)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this does not update 'sum' by its reduction's operator, '+'
  for (int i = 0; i < n; i++) sum = 2 * sum + b[i];
#pragma xmp device loop reduction(max:sum)
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the reduction variable 'sum' may be read only
  for (int i = 0; i < n; i++) if (b[i] > sum) m[i][0] = sum = b[i];
#pragma xmp device loop
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: every iteration over 'i' writes the same elements of 'b', so they are not independent
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[j] += m[i][j];
#pragma xmp device loop
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the iterations over 'i' are not independent
  for (int i = 0; i < 100; i++) for (int j = 0; j < 100; j++) b[i] += b[j];
#pragma xmp device loop
  for (int i = 0; i < 50; i++) b[i] = b[i + 50];
#pragma xmp device loop
  for (int i = 0; i < n; i++) b[i] = last = i;
  return last;
}
