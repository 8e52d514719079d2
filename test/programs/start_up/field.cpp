#include <cstdio>
#include <cstdlib>

namespace grid {
const int n = 100;
double a[n];
#pragma xmp nodes p[*]
#pragma xmp template t[n]
#pragma xmp distribute t[block] onto p
#pragma xmp align a[i] with t[i]

// This template must wait for its size.
static const int m = std::atoi("40");
#pragma xmp template late[m]
#pragma xmp distribute late[cyclic] onto p
}  // namespace grid
using namespace grid;

double total() {
  double sum = 0;
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < n; i++) sum += a[i] += i;
  return sum;
}

void show(double first, double second) {
  int sum = 0;
#pragma xmp loop on late[i] reduction(+:sum)
  for (int i = 0; i < m; i++) sum += i;
#pragma xmp task on p[0]
  std::printf("%g %g %d\n", first, second, sum);
}
