// Loops in a child of fork, in a destructor, and in a library that is loaded and closed.
// RUN: rm -rf %t && mkdir %t && cd %t && xmpcc --no-cuda %s -o program
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.6 XMP_CPU_WORKERS=2 %mpirun 2 ./program 2>&1 | %diagnostics %s
// RUN: xmpcc --no-cuda -shared -fPIC -Dmain=unused %s -o solver.so
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.6 XMP_REPORT=1 timeout 60 python3 -c "import _ctypes, ctypes; \
// RUN:   solver = ctypes.CDLL('./solver.so'); solver.fill(3); _ctypes.dlclose(solver._handle)" 2>&1 | FileCheck --check-prefix=LOADED %s
// LOADED-DAG: at the end 5250
// LOADED-DAG: {{ 1 +[0-9.]+ +40 +0 +60 }}
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

double a[100];
static double kept[100000];
#pragma xmp nodes p[*]
#pragma xmp template t[100]
#pragma xmp distribute t[block] onto p
#pragma xmp align a[i] with t[i]
#pragma xmp device allocate (kept)

void fill(int base) {
#pragma xmp device loop on t[i]
  for (int i = 0; i < 100; i++) a[i] = base + i;
#pragma xmp device loop
  for (int i = 0; i < 100000; i++) kept[i] += base;
}

__attribute__((destructor)) static void summary(void) {
  double sum = 0;
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < 100; i++) sum += a[i];
#pragma xmp task on p[0]
  printf("at the end %g\n", sum);
}

int main(void) {
  fill(1);
  int computed = 0, talked = 0;
  if (fork() == 0) {
    fill(2);
    _exit(kept[0] + kept[99999]);
  }
  wait(&computed);
  if (fork() == 0) {
// CHECK-DAG: life.c:[[@LINE+2]]: error: a child of 'fork' cannot communicate with other nodes
// CHECK-DAG: life.c:[[@LINE+1]]: error: a child of 'fork' cannot communicate with other nodes
#pragma xmp barrier
    _exit(0);
  }
  wait(&talked);
// CHECK-DAG: children 6 1, parent 1
// CHECK-DAG: at the end 5050
#pragma xmp task on p[0]
  printf("children %d %d, parent %g\n", WEXITSTATUS(computed), WEXITSTATUS(talked), kept[99999]);
  return 0;
}
