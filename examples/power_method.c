/* The largest eigenvalue of a dense matrix. With a GPU, cuBLAS multiplies the arrays that device loops have left there.
   It is loaded at run time, so the same binary runs on hosts that lack it. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _XCALABLEMP
#include <xmp.h>
#else
#define xmp_cuda_device() (-1)
#endif

#ifndef N
#define N 300
#endif
#ifndef STEPS
#define STEPS 30
#endif

static double a[N][N], x[N], y[N];

#pragma xmp nodes p[*]

typedef int gemv_routine(void *handle, int transposed, int rows, int columns, const double *alpha, const double *matrix,
                         int leading, const double *x, int x_step, const double *beta, double *y, int y_step);
static gemv_routine *cublas_gemv;
static void *cublas;

static void load_cublas(void) {
  void *library = dlopen("libcublas.so.13", RTLD_NOW);
  if (library == NULL) library = dlopen("libcublas.so.12", RTLD_NOW);
  if (library != NULL) cublas_gemv = (gemv_routine *)dlsym(library, "cublasDgemv_v2");
  int (*create)(void **) = library != NULL ? (int (*)(void **))dlsym(library, "cublasCreate_v2") : NULL;
  /* A handle belongs to the device that is current, which inside this directive is the one with the data. */
#pragma xmp device host_data (y)
  if (create == NULL || create(&cublas) != 0) cublas_gemv = NULL;
  fprintf(stderr, "multiplying %s\n", cublas_gemv != NULL ? "with cuBLAS" : "on the CPU, since cuBLAS did not load");
}

static void cpu_gemv(void) {
  for (int i = 0; i < N; i++) {
    y[i] = 0;
    for (int j = 0; j < N; j++) y[i] += a[i][j] * x[j];
  }
}

int main(void) {
  if (xmp_cuda_device() >= 0) load_cublas();
#pragma xmp device loop
  for (int i = 0; i < N; i++) {
    x[i] = 1;
    for (int j = 0; j < N; j++) a[i][j] = 1.0 / (1 + i + 2 * j);
  }

  const double one = 1, zero = 0;
  double eigenvalue = 0;
  for (int step = 0; step < STEPS; step++) {
    if (cublas_gemv != NULL) {
#pragma xmp device host_data (a, x, y)
      if (cublas_gemv(cublas, 1, N, N, &one, &a[0][0], N, x, 1, &zero, y, 1) != 0) abort();
    } else {
      cpu_gemv();
    }
    double squared = 0;
#pragma xmp device loop reduction(+:squared)
    for (int i = 0; i < N; i++) squared += y[i] * y[i];
    eigenvalue = sqrt(squared);
#pragma xmp device loop
    for (int i = 0; i < N; i++) x[i] = y[i] / eigenvalue;
  }
#pragma xmp task on p[0]
  printf("eigenvalue %.10f\n", eigenvalue);
  return 0;
}
