/* What XMP_REMOTE_DEVICES refuses, and how a job with lenders ends. test/observed/remote.py has them on other hosts.
RUN: xmpcc --no-cuda -O1 %s -o %t
RUN: export XMP_DEVICES=none XMP_DEVICE_RATIO=1
RUN: not env XMP_REMOTE_DEVICES=node1:10998 %t 2>&1 | FileCheck --check-prefix=PORT %s
PORT: error: XMP_REMOTE_DEVICES is 'node1:10998', but it takes no ports{{.*}}node1,node2{{.*}}'ranks'
RUN: not env XMP_REMOTE_DEVICES=node1 %mpirun 2 %t 2>&1 | FileCheck --check-prefix=HOSTS %s
HOSTS: error: XMP_REMOTE_DEVICES lists hosts, but the program has 2 ranks
RUN: not %mpirun 1 env XMP_REMOTE_DEVICES=ranks %t : -np 2 %t 2>&1 | FileCheck --check-prefix=SOME %s
SOME: error: only 1 of the 3 ranks have XMP_REMOTE_DEVICES=ranks

RUN: export XMP_REMOTE_DEVICES=ranks
RUN: not %mpirun 2 %t nodes 2>&1 | FileCheck --check-prefix=NODES %s
RUN: xmpcc --no-cuda -O1 -DWITH_MPI %s -o %t.mpi
RUN: not %mpirun 2 %t.mpi 2>&1 | FileCheck --check-prefix=MPI --implicit-check-not=sum %s
MPI: error: XMP_REMOTE_DEVICES is for a program that runs on one rank, but this one calls MPI
RUN: not %mpirun 2 %t library 2>&1 | FileCheck --check-prefix=MPI %s
RUN: xmpcc --no-cuda -O1 -DN=999 %s -o %t.other
RUN: not %mpirun 1 %t : -np 1 %t.other 2>&1 | FileCheck --check-prefix=BUILD %s
BUILD: error: XMP_REMOTE_DEVICES: {{.*}} has another build of this program

A signal for the whole job leaves the lenders serving, so that the program can still fetch its data.
RUN: %mpirun 3 %t signal | FileCheck --check-prefix=SUM %s
RUN: env XMP_REMOTE_DEVICES=localhost %t | FileCheck --check-prefix=SUM %s
SUM: sum 499500
RUN: not env OMPI_MCA_ess_singleton_isolated=1 XMP_REMOTE_DEVICES=localhost %t 2>&1 | FileCheck --check-prefix=ISOLATED %s
ISOLATED: error: XMP_REMOTE_DEVICES: MPI could not start {{.*}} OMPI_MCA_ess_singleton_isolated=1 forbids that
RUN: { %mpirun 3 %t exit 2>/dev/null || echo "status $?"; } | FileCheck --check-prefix=STATUS %s
STATUS: status 7
*/
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef N
#define N 1000
#endif
long values[N];
static volatile sig_atomic_t is_signalled;

static void note(int number) { is_signalled = number; }

static void declare(void) {
// NODES: lenders.c:[[@LINE+1]]: error: XMP_REMOTE_DEVICES is for a program that runs on one rank, but this one declares nodes
#pragma xmp nodes p[*]
#pragma xmp barrier on p
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
#endif
#pragma xmp device loop
  for (int i = 0; i < N; i++) values[i] = i;
  if (strcmp(mode, "nodes") == 0) declare();
  if (strcmp(mode, "library") == 0) MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(mode, "exit") == 0) return 7;
  if (strcmp(mode, "signal") == 0) {
    signal(SIGUSR2, note);
    kill(getppid(), SIGUSR2);
    while (!is_signalled) usleep(1000);
    usleep(100000);
  }
  long sum = 0;
  for (int i = 0; i < N; i++) sum += values[i];
  printf("sum %ld\n", sum);
  return 0;
}
