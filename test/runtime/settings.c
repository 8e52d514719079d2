// RUN: xmpcc --no-cuda %s -o %t
#include <stdio.h>
#include <xmp.h>
double a[1000];
#pragma xmp nodes p[*]
#pragma xmp template t[1000]
#pragma xmp distribute t[block] onto p
#pragma xmp align a[i] with t[i]

int main(void) {
  for (int step = 0; step < 2; step++) {
#pragma xmp device loop on t[i]
    for (int i = 0; i < 1000; i++) a[i] = i;
#pragma xmp device loop on t[i] ratio(0.1 + 0.2 * step)
    for (int i = 0; i < 1000; i++) a[i] += i;
#pragma xmp device loop on t[i] if(step == 1)
    for (int i = 0; i < 1000; i++) a[i] *= i;
  }
#pragma xmp task on p[0]
  printf("%d devices, ratio %.2f, %d\n", xmp_num_devices(), xmp_device_ratio(), xmp_gpu_time() > 0);
}

// RUN: XMP_DEVICES=' OpenCL' XMP_DEVICE_RATIO=$'75%%\r' XMP_REPORT=1 %mpirun 2 %t 2> %t.errors | FileCheck --check-prefix=OUT %s
// RUN: FileCheck --check-prefix=TABLE %s < %t.errors
// OUT: 1 devices, ratio 0.75, 1
// TABLE: rank calls seconds cpu cuda opencl loop
// TABLE-NEXT: 0 2 {{[0-9.]+}} 250 0 750 {{.*}}settings.c:12
// TABLE-NEXT: 1 2 {{[0-9.]+}} 250 0 750
// TABLE-NEXT: all 4 {{[0-9.]+}} 500 0 1500
// TABLE: all 4 {{[0-9.]+}} 1600 0 400 {{.*}}settings.c:14
// TABLE: all 4 {{[0-9.]+}} 1250 0 750 {{.*}}settings.c:16

// Two ranks take one of two devices each. PoCL is no accelerator, so `auto` would leave it out.
// RUN: POCL_DEVICES='basic basic' XMP_DEVICES=opencl XMP_CPU_WORKERS=3 XMP_VERBOSE=1 %mpirun 2 %t 2>&1 | FileCheck --check-prefix=VERBOSE %s
// VERBOSE-DAG: xmp: rank 0: xmpdev {{[0-9.]+}} from {{.*}}libxmpdev.so
// VERBOSE-DAG: xmp: rank 0: {{.*MPI.*[0-9]}}, nodes: 2
// VERBOSE-DAG: xmp: rank 0: Linux {{.*}} glibc 2.
// VERBOSE-DAG: xmp: rank 0: settings: {{.*}}XMP_CPU_WORKERS=3 XMP_DEVICES=opencl
// VERBOSE-DAG: xmp: rank 1: process {{[0-9]+}} on {{.*}} may use processors {{[0-9]}}
// VERBOSE-DAG: xmp: rank 1: 2 of 2 on its host, cores: {{[0-9]+}}, CPU workers: 3, devices: 1, device ratio: auto
// VERBOSE-DAG: xmp: rank 0: device opencl:0 is
// VERBOSE-DAG: xmp: rank 1: device opencl:1 is

// Nothing else is printed, even on a first run of several ranks at once, or without a home folder.
// RUN: rm -rf %t.cache && XDG_CACHE_HOME=%t.cache XMP_DEVICES=opencl %mpirun 4 %t 2>&1 | count 1
// RUN: XDG_CACHE_HOME=/dev/null POCL_CACHE_DIR=%t.cache XMP_DEVICES=opencl %mpirun 2 %t 2>&1 | count 1

// RUN: XMP_DEVICS=none XMP_DEVICE_RATIO=2 not %mpirun 3 %t 2>&1 | %diagnostics --check-prefix=BAD %s
// BAD: xmp: error: XMP_DEVICE_RATIO is '2'; expected auto, a number from 0 to 1, or a percentage such as 50%
// RUN: XMP_DEVICS=none XMP_DEVICES=opencl:7 not %mpirun 3 %t 2>&1 | %diagnostics --check-prefix=MISSING %s
// MISSING: xmp: warning: XMP_DEVICS is not a known setting
// MISSING: xmp: error: XMP_DEVICES names opencl:7, but there is no such device

// A launcher of another MPI leaves each rank alone.
// RUN: SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 %t 2>&1 | %diagnostics --check-prefix=ALONE %s
// ALONE: xmp: warning: the launcher has started several ranks, but each runs alone, since it does not suit {{.*}}MPI

// A report that could not be written stops the run before it has done anything.
// RUN: XMP_REPORT=%t.missing/report.json not %mpirun 2 %t 2>&1 | %diagnostics --check-prefix=PATH --implicit-check-not=devices %s
// PATH: xmp: error: XMP_REPORT: cannot write '{{.*}}report.json': No such file or directory
