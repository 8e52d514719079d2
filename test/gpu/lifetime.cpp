// REQUIRES: cuda
// What the program allocates with CUDA before the runtime starts is still there, and data that is on a GPU at exit
// reaches the exit handlers and destructors.
// RUN: %simulated xmpc++ --devices=cuda -O1 %s -o %t
// DEFINE: %{run} = XMP_DEVICES=cuda XMP_DEVICE_RATIO=1 XMP_FALLBACK=error %simulated --gpus 2
// RUN: rm -rf %t.cache && XDG_CACHE_HOME=%t.cache STARPU_BUS_CALIBRATE=1 %{run} %mpirun 1 %t 2>&1 | FileCheck --match-full-lines %s
// RUN: %{run} %mpirun 1 %t leave 2>&1 | FileCheck --match-full-lines %s
// RUN: %{run} env CUDA_VISIBLE_DEVICES=1 %t leave 2>&1 | FileCheck --match-full-lines %s
// CHECK-NOT: {{.}}
// CHECK:      own 42
// CHECK-NEXT: handler 7
// CHECK-NEXT: global 21 then 22, allocated 35
// CHECK-NOT: {{.}}
#include <cstdio>
#include <cstdlib>
#include <vector>

extern "C" int cudaMalloc(void**, size_t);
extern "C" int cudaMemcpy(void*, const void*, size_t, int);
constexpr int kAnyDirection = 4, kSize = 300000;

static void* own;
__attribute__((constructor(101))) static void allocateOwn() {
  const int value = 42;
  if (cudaMalloc(&own, sizeof value) == 0) cudaMemcpy(own, &value, sizeof value, kAnyDirection);
}

static double allocated[1000], plain[1000];
#pragma xmp device allocate (allocated)

static struct Field {
  std::vector<double> values = std::vector<double>(kSize);
  void add(double factor, double term) {
#pragma xmp device loop
    for (int i = 0; i < kSize; i++) values[i] += factor * i + term;
  }
  ~Field() {
    const double before = values[7];
    add(0, 1);
    std::printf("global %g then %g, allocated %g\n", before, values[7], allocated[7]);
  }
} field;

static void leave() { std::exit(0); }

int main(int argc, char**) {
  int value = 0;
  cudaMemcpy(&value, own, sizeof value, kAnyDirection);
  std::printf("own %d\n", value);
  std::atexit([] { std::printf("handler %g\n", plain[7]); });
  double local[1000];
  std::vector<double> heap(kSize);
  field.add(3, 0);
#pragma xmp device replicate (local, heap)
  {
#pragma xmp device loop
    for (int i = 0; i < 1000; i++) allocated[i] = 5 * (local[i] = heap[i] = plain[i] = i);
    if (argc > 1) leave();
  }
}
