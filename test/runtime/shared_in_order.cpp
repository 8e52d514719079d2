// A template's loop that nodes share as host code leaves the serial values, in each instantiation.
// RUN: xmpc++ -w --no-cuda %s -o %t
// RUN: XMP_DEVICES=none %mpirun 3 %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

#include <vector>

#pragma xmp nodes p[*]
#pragma xmp template t[30]
#pragma xmp distribute t[block] onto p

template <class T>
T last(T start) {
  T pair[2] = {};
#pragma xmp device loop on t[i]
  for (int i = 0; i < 30; i++) {
    pair[0] = start + i;
    pair[1] = pair[0] + atoi("1");
  }
  return pair[1];
}

// Its instantiations differ only in a function, so it has no kernel.
template <int (*term)(int)>
int lastTerm() {
  int kept[1] = {};
#pragma xmp device loop on t[i]
  for (int i = 0; i < 30; i++) kept[0] = term(i);
  return kept[0];
}
static int twice(int i) { return 2 * i; }
static int thrice(int i) { return 3 * i; }

class Solver {
 public:
  double sweep() {
#pragma xmp device loop on t[i]
    for (int i = 0; i < 30; i++)
      for (int m = 0; m < 4; m++) work_[m] = i * m + atoi("1");
    return work_[3];
  }

 private:
  std::vector<double> work_ = std::vector<double>(4);
};

static void leave(int &where, int value) { where = value; }
struct Finder {
  int found = -1;
  void hit(int i) { found = i; }
  // It sets a member of its own, of another object, and of its caller.
  int search(int &out) {
    int byReference = -1;
    Finder other;
#pragma xmp device loop on t[i]
    for (int i = 0; i < 30; i++)
      if (i % 13 == atoi("1") && i < 20) found = i, out = 2 * i, leave(byReference, 3 * i), other.hit(4 * i);
    return found + byReference + other.found;
  }
};

int main() {
  int out = 0;
  const int all = Finder().search(out);
  // CHECK: 112 28
#pragma xmp task on p[0]
  printf("%d %d\n", all, out);
  char text[64];
  const double real = last(0.5);
  const int whole = last(100);
  // A pointer into the stack has no counterpart on another node, but is not null.
  const char *end = last<const char *>(text);
  const int two = lastTerm<twice>(), three = lastTerm<thrice>();
  const double swept = Solver().sweep();
  // CHECK: 30.5 130 1 58 87 88
#pragma xmp task on p[0]
  printf("%.1f %d %d %d %d %g\n", real, whole, end != nullptr, two, three, swept);
}
