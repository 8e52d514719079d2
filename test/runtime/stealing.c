// RUN: xmpcc --no-cuda %s -o %t
// DEFINE: %{two} = XMP_REPORT=1 XMP_FALLBACK=error XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 POCL_DEVICES="basic basic"
// DEFINE: %{one} = XMP_REPORT=1 XMP_FALLBACK=error XMP_DEVICES=opencl XMP_DEVICE_RATIO=1

// Work that grows from one root reaches every worker, and each device is launched once.
// RUN: XMP_REPORT=1 XMP_DEVICES=none XMP_CPU_WORKERS=2 %mpirun 1 %t 24 0 2>&1 | FileCheck --check-prefixes=TREE,CPU %s
// RUN: %{two} %mpirun 1 %t 24 0 2>&1 | FileCheck --check-prefixes=TREE,TWO %s
// RUN: %{two} XMP_STEAL=host %mpirun 1 %t 24 0 2>&1 | FileCheck --check-prefixes=TREE,HOST %s
// RUN: %{one} XMP_STEAL=halves POCL_DEVICES=pthread POCL_MAX_PTHREAD_COUNT=2 %mpirun 1 %t 24 0 2>&1 | FileCheck --check-prefixes=TREE,HALVES %s
// TREE-DAG: leaves 16777216, marks 1
// CPU-DAG: stealing.c:{{[0-9]+}} steals in host memory
// CPU-DAG: cpu:0 {{[01]}} {{[1-9][0-9]+}} {{[0-9]+}} 0 0
// CPU-DAG: cpu:1 {{[01]}} {{[1-9][0-9]+}} {{[0-9]+}} 0 0
// TWO-DAG: steals in host memory
// TWO-DAG: opencl:0 {{[01]}} {{[1-9][0-9]+}} {{[0-9]+ [0-9]+}} 1{{$}}
// TWO-DAG: opencl:1 {{[01]}} {{[1-9][0-9]+}} {{[0-9]+ [0-9]+}} 1{{$}}
// HOST-DAG: steals through the host
// HOST-DAG: opencl:0 {{[01] [1-9][0-9]+}}
// HOST-DAG: opencl:1 {{[01] [1-9][0-9]+}}
// HALVES-DAG: opencl:0/1 {{[01]}} {{[0-9]+}}
// HALVES-DAG: opencl:0/2 {{[01]}} {{[0-9]+}}

// No group waits for one that has yet to start.
// RUN: %{two} POCL_DEVICES="pthread pthread" POCL_MAX_PTHREAD_COUNT=1 %mpirun 1 %t 24 0 2>&1 | FileCheck --check-prefix=TREE %s
// RUN: %{one} XMP_STEAL=halves %mpirun 1 %t 24 0 2>&1 | FileCheck --check-prefix=TREE %s

// Every spawned call is counted once.
// RUN: %{two} XMP_REPORT=%t.json %mpirun 1 %t 10 5
// RUN: python3 -c "import json, sys; print(sum(each['tasks'] for each in json.load(sys.stdin)['loops'][0]['workers']))" < %t.json | FileCheck --check-prefix=COUNT %s
// COUNT: {{^}}2051{{$}}

// Groups of 32 threads, as on a GPU. Stacks grow, and an iteration's write still happens once.
// RUN: %{two} POCL_EXTRA_BUILD_FLAGS=-DXMP_AS_GPU %mpirun 1 %t 16 1000000 2>&1 | FileCheck --check-prefix=WIDE %s
// RUN: %{two} XMP_DEVICE_RATIO=auto XMP_CPU_WORKERS=1 %mpirun 1 %t 16 1000000 2>&1 | FileCheck --check-prefix=WIDE %s
// RUN: %{two} XMP_STEAL=host %mpirun 1 %t 16 1000000 2>&1 | FileCheck --check-prefix=WIDE %s
// RUN: XMP_DEVICES=none %mpirun 1 %t 16 1000000 | FileCheck --check-prefix=WIDE %s
// WIDE: leaves 1065536, marks 1

// RUN: XMP_QUEUE_MEMORY=8 XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 not %mpirun 1 %t 0 1000000 2>&1 | FileCheck --check-prefix=FULL %s
#include <stdio.h>
#include <stdlib.h>

long leaves, marks[1];

static void grow(int height) {
  if (height == 0) leaves++;
  for (int child = 0; height > 0 && child < 2; child++) {
#pragma xmp device spawn
    grow(height - 1);
  }
}

int main(int argc, char **argv) {
  const int height = atoi(argv[argc - 2]), width = atoi(argv[argc - 1]);
// FULL: stealing.c:[[@LINE+2]]: warning: this loop runs without a device: the calls that it has spawned
// FULL: stealing.c:[[@LINE+1]]: error: the calls that this loop has spawned and not yet run do not fit in memory; XMP_QUEUE_MEMORY allows them 8 MB
#pragma xmp device loop reduction(+:leaves)
  for (int i = 0; i < 1; i++) {
    marks[i] += 1;
    grow(height);
    for (int k = 0; k < width; k++)
#pragma xmp device spawn
      grow(0);
  }
  printf("leaves %ld, marks %ld\n", leaves, marks[0]);
  return 0;
}
