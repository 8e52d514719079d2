// The routines of cuBLAS that our programs call. Like the real ones, they only queue their work.

/// A matrix in Fortran's order, or its transpose.
struct Matrix {
  const double* values;
  long rowStep, columnStep;
};

static Matrix matrix(const double* values, int pitch, int isTransposed) {
  return {values, isTransposed != 0 ? pitch : 1, isTransposed != 0 ? 1 : pitch};
}

__global__ void multiply(double* c, long rowStep, long columnStep, Matrix a, Matrix b, int depth, double alpha,
                         double beta) {
  double sum = 0;
  for (long k = 0; k < depth; ++k)
    sum += a.values[blockIdx.x * a.rowStep + k * a.columnStep] * b.values[k * b.rowStep + blockIdx.y * b.columnStep];
  double& result = c[blockIdx.x * rowStep + blockIdx.y * columnStep];
  result = beta == 0 ? alpha * sum : alpha * sum + beta * result;
}

extern "C" int cublasCreate_v2(void** handle) {
  *handle = nullptr;
  return cudaFree(nullptr);
}

extern "C" int cublasDgemm_v2(void* /*handle*/, int transposeA, int transposeB, int m, int n, int k,
                              const double* alpha, const double* a, int pitchA, const double* b, int pitchB,
                              const double* beta, double* c, int pitchC) {
  multiply<<<dim3(m, n), 1>>>(c, 1, pitchC, matrix(a, pitchA, transposeA), matrix(b, pitchB, transposeB), k,
                              *alpha, *beta);
  return cudaGetLastError();
}

extern "C" int cublasDgemv_v2(void* /*handle*/, int transpose, int m, int n, const double* alpha, const double* a,
                              int pitch, const double* x, int xStep, const double* beta, double* y, int yStep) {
  multiply<<<transpose != 0 ? n : m, 1>>>(y, yStep, 0, matrix(a, pitch, transpose), Matrix{x, xStep, 0},
                                          transpose != 0 ? m : n, *alpha, *beta);
  return cudaGetLastError();
}
