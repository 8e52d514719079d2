// Which iteration leaves a location or a 'lastprivate' item, also where the loop runs in order.
// RUN: g++ -w %s -o %t.serial && %t.serial > %t.expected
// RUN: xmpcc --no-cuda -O1 -Werror -Wno-xmp-serial-loop %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 XMP_CPU_WORKERS=2 XMP_FALLBACK=warn %t | diff - %t.expected
// RUN: XMP_DEVICES=none XMP_FALLBACK=warn %mpirun 3 %t | diff - %t.expected
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#pragma xmp nodes p[*]
#pragma xmp template t[41]
#pragma xmp distribute t[block] onto p

static void show(double one, double other) {
#pragma xmp task on p[0]
  std::printf("%g %g\n", one, other);
}

static void see(double term, int i, double *most, int *at) {
  if (term >= *most) *most = term, *at = i;
}

static void ties() {
  double most = -1;
  int at = -1;
#pragma xmp device loop on t[i] reduction(max : most / at /)
  for (int i = 0; i < 41; i++) see(i % 9, i, &most, &at);
  show(most, at);
  most = -1;
#pragma xmp device loop on t[i] reduction(max : most / at /)
  for (int i = 0; i < 41; i++)
    if (i % 9 > most || (i % 9 == most && i > at)) most = i % 9, at = i;
  show(most, at);
  most = -1;
#pragma xmp device loop on t[i] reduction(max : most / at /)
  for (int i = 0; i < 41; i++)
    if (i % 9 > most || (i % 9 == most && i < at)) most = i % 9, at = i;
  show(most, at);
  most = -1;
#pragma xmp device loop on t[i] reduction(max : most / at /)
  for (int i = 40; i >= 0; i--)
    if (i % 9 > most || (i % 9 == most && i < at)) most = i % 9, at = i;
  show(most, at);
  most = -1;
#pragma xmp loop on t[i] reduction(max : most / at /)
  for (int i = 0; i < 41; i++) {
    most = std::fmax(most, i % 9);
    if (i % 9 == most) at = i;
  }
  show(most, at);
}

struct Solver {
  double listed = 0, unlisted = 0, scratch[2] = {};
  void run() {
#pragma xmp device loop on t[i] private(scratch) lastprivate(listed)
    for (int i = 0; i < 41; i++) {
      scratch[0] = i * 0.5;
      listed = scratch[0];
      unlisted = i;
    }
    show(listed, unlisted);
  }
};

static void filled(double &last) {
  double three[3];
#pragma xmp device loop on t[i] lastprivate(three, last)
  for (int i = 0; i < 41; i++) {
    std::memset(three, 0, sizeof three);
    three[i % 3] = last = i;
    if (i > 99) std::printf("never\n");
  }
  show(three[1], three[0]);
}

struct Tail {
  int count;
  double data[1];
};

static void sections() {
  auto *tail = static_cast<Tail *>(std::calloc(1, sizeof(Tail) + 8 * sizeof(double)));
  double sum = 0;
#pragma xmp device loop reduction(+ : sum) private(tail->data[0 : 8])
  for (int i = 0; i < 4100; i++) {
    for (int k = 0; k < 8; k++) tail->data[k] = i * k;
    sum += tail->data[i % 8];
  }
  std::free(tail);
  double five[5] = {1, 2, 3, 4, 5}, *part = five, ends = 0;
#pragma xmp device loop firstprivate(part[1 : 3]) reduction(+ : ends)
  for (int i = 0; i < 100; i++) {
    part[1] = i;
    ends += part[0] + part[1] + part[4];
  }
  show(sum, ends);
}

int main() {
  ties();
  Solver().run();
  double last = 0;
  filled(last);
  show(last, 0);
  sections();
}
