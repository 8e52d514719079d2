// A conversion, a wrapping index or a second name can make the order of iterations matter.
// RUN: g++ -std=c++20 -w %s -o %t.serial && %t.serial > %t.expected
// RUN: mkdir -p %t.100%% && TMPDIR=%t.100%% xmpcc -std=c++20 -O1 -w --no-cuda %s -o %t
// RUN: XMP_DEVICES=none XMP_CPU_WORKERS=2 %t 2> %t.errors | diff - %t.expected
// RUN: FileCheck --implicit-check-not=through %s < %t.errors
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 %t 2> /dev/null | diff - %t.expected
#include <cstdint>
#include <cstdio>
#include <string>

constexpr int kCount = 3000;
static double w[kCount], u[kCount];
static int a[kCount], from[kCount];
struct Point {
  double x, y;
};
static Point points[kCount];

static void show(const char* what) {
  double sum = 0;
  for (int i = 0; i < kCount; i++) {
    sum += (w[i] + a[i] + points[i].x - points[i].y) * (i % 13 + 1);
    w[i] = i % 7 + 2, a[i] = i % 11 - 3, from[i] = i * 7 % 16, points[i] = {i % 5 + 1.0, i % 3 + 1.0};
  }
  std::printf("%s %.10g\n", what, sum);
}

static void scale(double* x, const double& factor) {
// CHECK: hidden_order.cpp:[[@LINE+1]]: warning: {{.*}} writes through 'x' to a value that it reads through 'factor'
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) x[i] *= factor;
  show("scaled");
}

static void centre(const Point& origin) {
// CHECK: hidden_order.cpp:[[@LINE+1]]: warning: {{.*}} writes through 'points' to a value that it reads through
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) points[i].x -= origin.x, points[i].y -= origin.y;
  show("centred");
}

static void clearRows(int* rows, const int* lengths) {
// CHECK: hidden_order.cpp:[[@LINE+1]]: warning: {{.*}} writes through 'rows' to a value that it reads through 'lengths'
#pragma xmp device loop
  for (int i = 0; i < kCount; i++)
    for (int j = 0; j < lengths[i]; j++) rows[i] -= 1;
// CHECK: hidden_order.cpp:[[@LINE+1]]: warning: {{.*}} writes through 'rows' to a value that it reads through 'lengths'
#pragma xmp device loop
  for (int i = 0; i < kCount / 10; i++)
    for (int j = 0; j < lengths[10 * i]; j++) rows[10 * i + j] = 0;
  show("cleared");
}

static void tally(int* added, int* doubled) {
// CHECK: hidden_order.cpp:[[@LINE+1]]: warning: {{.*}} 'added' that another reads through 'doubled'
#pragma xmp device loop
  for (int i = 0; i < 200; i++) added[from[i]] += 3, doubled[from[i + 1]] *= 2;
  show("tallied");
}

static void wrap(unsigned count, uint8_t first, uint8_t end, size_t bound) {
#pragma xmp device loop
  for (unsigned i = count - 1; i != -1U; i--) a[i] += i;
#pragma xmp device loop
  for (uint8_t i = first; i != end; i++) a[i] *= 3;
#pragma xmp device loop
  for (int i = 2; i != bound; i++) w[i] += i;
#pragma xmp device loop collapse(2)
  for (int i = 0; i < 10; i++)
    for (uint8_t j = first; j != end; j++) a[256 * i + j] += i;
  show("wrapped");
}

static void convert() {
  int most = 0, where = -1;
  float rounded = 0;
#pragma xmp device loop reduction(max : most)
  for (int i = 0; i < kCount; i++)
    if (static_cast<unsigned>(a[i]) > most) most = a[i];
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) a[from[i]] = static_cast<signed char>(a[from[i]] + 100);
  for (int i = 0; i < kCount; i++) u[i] = 1 + (i == 700 ? 3e-9 : i % 1000 == 900 ? 2e-9 : -0.5);
#pragma xmp device loop reduction(firstmax : rounded / where /)
  for (int i = 0; i < kCount; i++)
    if (u[i] > rounded) rounded = u[i], where = i;
  std::printf("%d %d\n", most, where);
  show("converted");
}

static std::string nameOf(int number) { return std::string(number % 3, 'x'); }
inline bool differ(int one, int other) { return nameOf(one) != nameOf(other); }

static void disguised() {
  static uintptr_t tagged[kCount];
  for (int i = 0; i < kCount; i++) tagged[i] = (reinterpret_cast<uintptr_t>(new long(3 * i)) | (i & 1)) ^ 1UL << 60;
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) a[i] = *reinterpret_cast<long*>((tagged[i] ^ 1UL << 60) & ~1UL) + differ(i, i / 2);
  // Nothing but its pointers keeps this one from a device.
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) a[i] += *reinterpret_cast<long*>((tagged[i] ^ 1UL << 60) & ~1UL);
  show("disguised");
}

int main() {
  show("start");
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) u[i] = i % 4 + 2;
  scale(w, u[kCount - 1]), scale(w, 3), scale(w, w[500]);
  centre({1, 2}), centre(points[7]);
  clearRows(a, from), clearRows(a, a);
  tally(a, a + 100), tally(a, a);
  wrap(kCount, 3, 200, kCount), wrap(0, 250, 6, 2);
  convert();
  disguised();
}
