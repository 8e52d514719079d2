// examples/matmul.c by cuBLAS, which may use tensor cores. The library is loaded at run time, since it is far
// larger than the GPU bundle.
#include <dlfcn.h>

#include "product.cuh"

using Create = int(void** handle);
using Dgemm = int(void* handle, int transposeA, int transposeB, int m, int n, int k, const double* alpha,
                  const double* a, int pitchA, const double* b, int pitchB, const double* beta, double* c,
                  int pitchC);

[[noreturn]] static void fail(const char* message) {
  std::fprintf(stderr, "error: %s\n", message);
  std::exit(1);
}

template <class Function>
static Function* load(const char* name) {
  for (const char* file :
       {"libcublas.so.13", "libcublas.so.12", "libcublas.so", "/usr/local/cuda/lib64/libcublas.so"})
    if (void* library = dlopen(file, RTLD_NOW))
      if (void* function = dlsym(library, name)) return reinterpret_cast<Function*>(function);
  fail("cuBLAS was not found");
}

int main() {
  Create* create = load<Create>("cublasCreate_v2");
  Dgemm* dgemm = load<Dgemm>("cublasDgemm_v2");
  void* handle = nullptr;
  if (create(&handle) != 0) fail("cublasCreate failed");
  timeProduct(N, [&](double* c, const double* a, const double* b) {
    // In Fortran's order, the three are their own transposes, so B comes first.
    const double one = 1, zero = 0;
    if (dgemm(handle, 0, 0, N, N, N, &one, b, N, a, N, &zero, c, N) != 0) fail("cublasDgemm failed");
  });
}
