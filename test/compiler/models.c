// RUN: xmpcc -fsyntax-only --device-loops=openmp -xacc -Werror %s 2>&1 | %diagnostics --implicit-check-not=remark: %s
// RUN: xmpcc -fsyntax-only --device-loops=openmp,openacc -w %s 2>&1 | count 0
// RUN: not xmpcc -fsyntax-only -xacc -w -DFLAWED %s 2>&1 | %diagnostics --check-prefix=FLAWED %s
// RUN: xmpcc -fsyntax-only -Werror %s 2>&1 | %diagnostics --check-prefix=TARGET %s
// RUN: xmpcc -fsyntax-only --device-loops=openmp %s 2>&1 | %diagnostics --check-prefix=ACC %s
// RUN: not xmpcc --device-loops=cuda %s 2>&1 | FileCheck --check-prefix=OPTION %s
// RUN: xmpcc -c --devices=none -xacc -Wshadow -DCOPIES %s -o %t.o 2>&1 | FileCheck --check-prefix=SHADOW --implicit-check-not=Wshadow %s
// OPTION: '--device-loops' takes openmp, openacc or openmp,openacc, not 'cuda'
#include <omp.h>
#include <stdio.h>

double a[100], b[100];

void stays(int n) {
  double sum = 0;
// TARGET: :[[@LINE+2]]: warning: this file's 'omp target' directives use no device without --device-loops=openmp [-Wxmp-ignored-model]
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this loop stays on OpenMP's threads: it calls 'omp_get_team_num'
#pragma omp target teams distribute
  for (int i = 0; i < n; i++) a[i] = omp_get_team_num();
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this loop stays on OpenMP's threads: it has 'ordered'
#pragma omp parallel for ordered
  for (int i = 0; i < n; i++) a[i] = i;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this loop stays on OpenMP's threads: it holds a 'critical' that is not one update
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: note: the cause is here
#pragma omp critical
    a[0] += i, b[0] = a[0];
  }
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this loop stays on OpenMP's threads: its iterations update 'sum', which they share
#pragma omp parallel for
  for (int i = 0; i < n; i++) sum += a[i];
// ACC: :[[@LINE+2]]: warning: this file's OpenACC directives use no device without --device-loops=openacc
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this loop updates only a copy of 'sum'; to keep the result, list 'sum' in a 'reduction'
#pragma acc parallel loop
  for (int i = 0; i < n; i++) sum += a[i];
// CHECK: :[[@LINE+2]]:{{[0-9]+}}: remark: this loop runs in order: its iterations cannot be proved independent
#pragma acc kernels
  for (int i = 1; i < n; i++) a[i] = a[i - 1] + sum;
}

void totals(int n, double *mean, double *worst) {
#pragma omp parallel
  {
    double sum = 0, count = 0, load = 0;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this loop stays on OpenMP's threads: the program may count on which iterations change each thread's
#pragma omp for
    for (int i = 0; i < n; i++) { sum += a[i]; count++; }
#pragma omp critical
    *mean += sum / count;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this loop stays on OpenMP's threads: the program may count on which iterations change each thread's 'load'
#pragma omp for
    for (int i = 0; i < n; i++) load += a[i];
#pragma omp critical
    if (load > *worst) *worst = load;
    double part = 0;
#pragma omp for
    for (int i = 0; i < n; i++) part += a[i];
#pragma omp critical
    *mean = *mean + 0.5 * part / n;
  }
}

void signals(int n, int flag) {
#pragma omp parallel
  {
    for (int seen = omp_get_thread_num() == 0; !seen;)
// CHECK: :[[@LINE+4]]:{{[0-9]+}}: remark: this loop stays on OpenMP's threads: it has 'nowait', in a file whose threads may wait
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: note: the cause is here
#pragma omp atomic read
      seen = flag;
#pragma omp for nowait
    for (int i = 0; i < n; i++)
#pragma omp atomic
      flag++;
  }
}

// These are found only when their kernels are made.
void refused(int n) {
// CHECK: :[[@LINE+2]]:{{[0-9]+}}: remark: {{.*}}in order{{.*}}: its iterations cannot be proved independent
#pragma acc kernels
  for (int i = 0; i < n; i++) a[(int)b[i]] = i;
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: this loop stays on OpenMP's threads: {{.*}}'printf'
#pragma omp parallel for
  for (int i = 0; i < n; i++) printf("%d\n", i);
}

#ifdef FLAWED
void flawed(int n) {
// FLAWED: :[[@LINE+1]]:{{[0-9]+}}: error: unknown OpenACC directive 'paralel loop'
#pragma acc paralel loop
  for (int i = 0; i < n; i++) a[i] = i;
// FLAWED: :[[@LINE+1]]:{{[0-9]+}}: error: unexpected 'colapse' in an OpenACC 'parallel loop' directive
#pragma acc parallel loop colapse(2)
  for (int i = 0; i < n; i++) a[i] = i;
// FLAWED: :[[@LINE+1]]:{{[0-9]+}}: error: 'zero' cannot be honoured
#pragma acc enter data create(zero : a)
}
#endif

#ifdef COPIES
enum { kDepth = 2 };
double grid[8][100];

// Only the user's own shadowing earns a warning.
void copies(double scale) {
  const int one = 1;
#pragma acc parallel firstprivate(scale)
  {
    scale *= 2;
// RUN: xmpcc -fsyntax-only -xacc -DCOPIES -Rpass=xmp %s 2>&1 | FileCheck --check-prefix=COLLAPSE %s
// COLLAPSE: :[[@LINE+1]]:{{[0-9]+}}: remark: on devices: Threads run across 'j' and down 'i'
#pragma acc loop collapse((kDepth + one) - 1)
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < 100; j++) grid[i][(int)b[j]] = scale;
  }
// SHADOW: :[[@LINE+1]]:{{[0-9]+}}: warning: declaration of {{.*}}one{{.*}} [-Wshadow]
  for (int one = 0; one < 2; one++) a[one] = scale;
  a[2] = one;
}
#endif
