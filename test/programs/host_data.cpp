/* With no CUDA device, `host_data` gives current host addresses, and later loops see what was written through them.
   With one, this reaches the arrays through the CUDA runtime. */
#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <vector>

#ifdef _XCALABLEMP
#include <xmp.h>
#else
#define xmp_cuda_device() (-1)
#endif

constexpr int kSize = 90;
static long fixed[kSize], rows[kSize][4];

#pragma xmp nodes p[*]
#pragma xmp template t[kSize]
#pragma xmp distribute t[block] onto p
#pragma xmp align rows[i][*] with t[i]

struct Holder {
  long* values;
};

static void copy(long* to, const long* from, long count) {
  constexpr int kWithinDevice = 3;
  using Copy = int(void*, const void*, size_t, int);
  if (xmp_cuda_device() < 0) return void(std::memcpy(to, from, count * sizeof(long)));
  reinterpret_cast<Copy*>(dlsym(RTLD_DEFAULT, "cudaMemcpy"))(to, from, count * sizeof(long), kWithinDevice);
}

int main() {
  std::vector<long> vector(kSize);
  Holder holder{new long[kSize]()};
#pragma xmp device loop
  for (int i = 0; i < kSize; i++) fixed[i] = i * i, vector[i] = -i;
#pragma xmp device host_data (fixed, vector)
  {
    copy(vector.data() + 5, &fixed[40], 30);
#pragma xmp device host_data (holder.values[0:kSize])
    copy(holder.values, &vector[3], sizeof fixed / sizeof fixed[0] - 3);
  }
#pragma xmp device loop on t[i]
  for (int i = 0; i < kSize; i++)
    for (int j = 0; j < 4; j++) rows[i][j] = vector[i] + j * holder.values[i];
#pragma xmp task on t[kSize - 1]
#pragma xmp device host_data (rows, fixed)
  copy(&rows[kSize - 1][1], fixed + 7, 3);

  long sum = 0;
#pragma xmp device loop on t[i] reduction(+ : sum)
  for (int i = 0; i < kSize; i++)
    for (int j = 0; j < 4; j++) sum += rows[i][j] * (1 + i + j);
#pragma xmp task on p[0]
  std::printf("%ld\n", sum);
  delete[] holder.values;
}
