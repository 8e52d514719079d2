// REQUIRES: cuda
// The program exits while a loop is under way: from another thread, or from a signal's handler. It has also pinned a
// part of the array itself, and StarPU's own choice of GPU must not matter.
// RUN: %simulated xmpcc --devices=cuda -O1 -pthread %s -o %t
// DEFINE: %{run} = XMP_DEVICE_RATIO=1 XMP_FALLBACK=error STARPU_WORKERS_CUDAID=1 %simulated --gpus 2 timeout 60 %t
// RUN: for way in thread signal; do %{run} $way || echo "status $?"; done | FileCheck --match-full-lines %s
// CHECK:      sum 300000, unpinned 0
// CHECK-NEXT: status 7
// CHECK-NEXT: sum 300000, unpinned 0
// CHECK-NEXT: status 7
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int cudaHostRegister(void *, size_t, unsigned), cudaHostUnregister(void *);
enum { N = 300000 };
static double a[N];

static void add(void) {
#pragma xmp device loop
  for (int i = 0; i < N; i++) a[i] += 1;
}

static void leave(int signal) { exit(7); }

static void *later(void *way) {
  usleep(50000);
  *(char *)way == 't' ? leave(0) : (void)kill(getpid(), SIGTERM);
  return NULL;
}

int main(int argc, char **argv) {
  cudaHostRegister(a + N / 2, 4096, 0);
  add();
  double sum = 0;
  for (int i = 0; i < N; i++) sum += a[i];
  printf("sum %g, unpinned %d\n", sum, cudaHostUnregister(a + N / 2));
  signal(SIGTERM, leave);
  pthread_t thread;
  pthread_create(&thread, NULL, later, argv[1]);
  for (;;) add();
}
