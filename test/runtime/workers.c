// RUN: rm -rf %t && mkdir %t && cd %t && xmpcc --no-cuda -O1 %s -o program
#define _GNU_SOURCE
#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

static int cores_of(int thread) {
  cpu_set_t cores;
  sched_getaffinity(thread, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

int main(int argc, char **argv) {
  const long n = atol(argv[1]);
  double *a = malloc(n * sizeof *a), *b = calloc(n, sizeof *b), sum = 0;
  for (long i = 0; i < n; i++) a[i] = i % 10;
  for (int step = 0; step < 3; step++) {
#pragma xmp device loop reduction(+:sum)
    for (long i = 1; i < n - 1; i++) sum += b[i] += a[i - 1] + a[i + 1];
  }
  int pinned = 0;
  DIR *threads = opendir("/proc/self/task");
  for (struct dirent *each; (each = readdir(threads));)
    pinned += atoi(each->d_name) > 0 && cores_of(atoi(each->d_name)) < cores_of(0);
  char name[16];
  prctl(PR_GET_NAME, name);
  printf("%s: sum %.0f, last %.0f, pinned %d, free on %d\n", name, sum, b[n - 2], pinned, cores_of(0));
}

// Each share is a task of StarPU's, which is named for its loop. A loop that no device shares has none.
// RUN: gcc -shared -fPIC %S/Inputs/task_names.c -o names.so
// DEFINE: %{profiled} = XMP_DEVICES=opencl STARPU_PROFILING=1 STARPU_WORKER_STATS=1 LD_PRELOAD=./names.so
// RUN: XMP_DEVICE_RATIO=0.5 %{profiled} ./program 1002 2>&1 | FileCheck --check-prefix=TASKS %s
// TASKS-COUNT-6: task {{.*}}workers.c:20
// TASKS-NOT:     task {{.*}}workers.c
// TASKS:         OpenCL 0
// TASKS-NEXT:    3 task(s)
// TASKS:         CPU 0
// TASKS-NEXT:    3 task(s)
// RUN: XMP_DEVICE_RATIO=0 %{profiled} ./program 1002 2>&1 | FileCheck --check-prefix=SUM --implicit-check-not=task %s
// SUM: program: sum 54000, last 30

// Arrays that are larger than a device's largest buffer pass through it.
// RUN: POCL_MEMORY_LIMIT=1 XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 XMP_FALLBACK=error ./program 35000002 | FileCheck --check-prefix=LARGE %s
// LARGE: program: sum 1890000000, last 30

// Workers are pinned if they fill the rank's cores. The program's own thread never is.
// RUN: XMP_DEVICES=none XMP_VERBOSE=1 ./program 1002 > output 2> errors && sed -nE 's/.*cores: ([0-9]+).*/\1/p' errors > cores
// RUN: FileCheck --check-prefix=PINNED -DPINNED=$(($(cat cores) - 1)) -DFREE=$(nproc) %s < output
// RUN: XMP_DEVICES=none XMP_PIN=0 ./program 1002 | FileCheck --check-prefix=PINNED -DPINNED=0 -DFREE=$(nproc) %s
// RUN: XMP_DEVICES=none XMP_CPU_WORKERS=$(($(cat cores) + 1)) ./program 1002 | FileCheck --check-prefix=PINNED -DPINNED=0 -DFREE=$(nproc) %s
// PINNED: pinned [[PINNED]], free on [[FREE]]

// A device that would run on the workers' cores is not started.
// RUN: XMP_VERBOSE=1 %{profiled} ./program 1002 2>&1 | FileCheck --check-prefix=CROWDED --implicit-check-not=task %s
// CROWDED: the devices wait, since they would run on the CPU workers' cores
