/* examples/matmul.c with MPI and OpenBLAS. The checksum is timed too, as it is there. */
#pragma push_macro("N")
#undef N /* The header has parameters of this name. */
#include <cblas.h>
#pragma pop_macro("N")
#include "slab.h"

int main(void) {
  const struct slab s = join(N);
  double (*a)[N] = allocate_slab(s, sizeof *a), (*b)[N] = allocate(N * sizeof *b), (*c)[N] = allocate_slab(s, sizeof *c);
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) b[i][j] = (3 * i + 5 * j) % 13 - 5.5;
#pragma omp parallel for
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = (7 * i + j) % 11 - 4.5;
      c[i][j] = 0.0;
    }

  const double start = stopwatch();
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, s.end - s.begin, N, N, 1.0, a[s.begin], N, b[0], N, 0.0,
              c[s.begin], N);

  double checksum = 0.0;
  for (int i = s.begin; i < s.end; i++)
    for (int j = 0; j < N; j++) checksum += c[i][j] * (1 + (i + 2 * j) % 9);
  checksum = sum_over_ranks(checksum);
  if (s.rank == 0) {
    fprintf(stderr, "seconds: %.4f\nOpenBLAS core: %s\n", stopwatch() - start, openblas_get_corename());
    printf("checksum %.10e\n", checksum);
  }
  return MPI_Finalize();
}
