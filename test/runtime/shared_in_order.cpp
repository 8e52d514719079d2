// A template's loop that nodes share as host code leaves the serial values, in each instantiation.
// RUN: xmpc++ -w --no-cuda %s -o %t
// RUN: XMP_DEVICES=none %mpirun 3 %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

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

int main() {
  char text[64];
  const double real = last(0.5);
  const int whole = last(100);
  // A pointer means nothing on another node, so it must stay where it is.
  const char *end = last<const char *>(text);
  // CHECK: 30.5 130 1
#pragma xmp task on p[0]
  printf("%.1f %d %d\n", real, whole, end > text && end < text + 64);
}
