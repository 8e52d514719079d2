/* The solver of examples/sparse_cg.c, with PETSc: the same matrix, rows, right side and steps. The matrix is
   assembled before the clock starts. */
#include <petscksp.h>
#include "stopwatch.h"

static int reach(int i) { return 1 + (int)(16L * i / ROWS); }

static Mat make_matrix(int first, int rows) {
  enum { kLongest = 35 };
  Mat a;
  MatCreateAIJ(PETSC_COMM_WORLD, rows, rows, ROWS, ROWS, kLongest, NULL, kLongest, NULL, &a);
  for (int i = first; i < first + rows; i++) {
    PetscInt column[kLongest] = {i}, count = 1;
    PetscScalar value[kLongest] = {1};
    for (int k = -reach(i); k <= reach(i); k++) {
      const int j = i + k * abs(k);
      if (k == 0 || j < 0 || j >= ROWS || abs(k) > reach(j)) continue;
      value[0] += 1.0 / abs(k);
      column[count] = j, value[count++] = -1.0 / abs(k);
    }
    MatSetValues(a, 1, &i, count, column, value, INSERT_VALUES);
  }
  MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY);
  MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
  return a;
}

int main(int argc, char **argv) {
  int rank, ranks;
  PetscInitialize(&argc, &argv, NULL, NULL);
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  const int block = (ROWS + ranks - 1) / ranks, first = rank * block, rows = PetscMin(block, ROWS - first);
  Mat a = make_matrix(first, rows);
  Vec x, b, q;
  MatCreateVecs(a, &x, &b);
  VecDuplicate(b, &q);
  for (int i = first; i < first + rows; i++) VecSetValue(b, i, 1 + i % 7, INSERT_VALUES);
  VecAssemblyBegin(b);
  VecAssemblyEnd(b);

  KSP solver;
  PC preconditioner;
  KSPCreate(PETSC_COMM_WORLD, &solver);
  KSPSetOperators(solver, a, a);
  KSPSetType(solver, KSPCG);
  KSPGetPC(solver, &preconditioner);
  PCSetType(preconditioner, PCNONE);
  KSPSetNormType(solver, KSP_NORM_NONE);
  KSPSetTolerances(solver, 0, 0, PETSC_DEFAULT, STEPS);
  KSPSetUp(solver);

  MPI_Barrier(PETSC_COMM_WORLD);
  const double start = stopwatch();
  KSPSolve(solver, b, x);
  PetscScalar energy;
  PetscReal residual, initial;
  MatMult(a, x, q);
  VecDot(x, q, &energy);
  VecAXPY(q, -1, b);
  VecNorm(q, NORM_2, &residual);
  const double seconds = stopwatch() - start;
  VecNorm(b, NORM_2, &initial);
  if (rank == 0) {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("energy %.8e, residual %s 1e-6\n", energy, residual / initial < 1e-6 ? "below" : "above");
  }
  return PetscFinalize();
}
