// RUN: not xmpc++ -fsyntax-only %s 2>&1 | %diagnostics %s
// RUN: not xmpc++ -DFLAGS -fsyntax-only %s 2>&1 | %diagnostics --check-prefix=FLAGS %s
// RUN: xmpc++ -DVALID -fsyntax-only %s 2>&1 | %diagnostics --check-prefix=VALID %s

#include <vector>

double sums[9];
short small[9];
int bin[99];

void f(std::vector<bool>& flags) {
#if defined FLAGS
#pragma xmp device loop
// FLAGS: :[[@LINE+1]]:{{[0-9]+}}: error: iterations cannot write a 'std::vector<bool>'
  for (int i = 0; i < 99; i++) flags[i] = bin[i] > 0;
#elif defined VALID
#pragma xmp device loop
  for (int i = 0; i < 99; i++) {
#pragma xmp device atomic
    sums[bin[i]] += i;
// The runtime tests whether this meets the updates.
    bin[i] = sums[0] > 1;
  }
// VALID: :[[@LINE+1]]:{{[0-9]+}}: warning: this loop runs on CPU workers only: a device cannot update 'small' atomically
#pragma xmp device loop
  for (int i = 0; i < 99; i++)
#pragma xmp device atomic
    small[bin[i]]++;
#else
#pragma xmp device atomic
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: expected an update
  sums[0] = sums[1] + 1;
#pragma xmp device host_data (sums)
  {
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a directive inside 'host_data' is not supported yet
#pragma xmp barrier
  }
#endif
}
