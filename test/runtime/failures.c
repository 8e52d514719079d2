// However the ranks come to fail, the job ends with one message.
// RUN: xmpcc --no-cuda -Wno-xmp-ownership %s -o %t
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xmp.h>
#pragma xmp nodes p[*]
#pragma xmp template t[100]
#pragma xmp distribute t[block] onto p
double a[100], one[1];
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]

static void *leave(void *unused) {
  usleep(30000 * (1 + xmpc_all_node_num()));
  exit(0);
}

static void *outlive(void *first) {
  pthread_join((pthread_t)first, NULL);
  usleep(50000);
  puts("outlived");
  return NULL;
}

static void summarise(void) {
  double longest = 1000;
#pragma xmp reduction (max:longest)
}

static void refresh(void) {
#pragma xmp reflect (a)
}

int main(int argc, char **argv) {
  const int which = atoi(argv[argc - 1]), rank = xmpc_node_num();
// RUN: not %mpirun 4 %t 1 2>&1 | %diagnostics --check-prefix=SOME %s
// SOME: failures.c:[[@LINE+1]]: error: the width 2:2 reaches past the array's shadow
#pragma xmp reflect (a) width(which == 1 && rank > 0 ? 2 : 1)

// RUN: (%mpirun 3 %t 2; echo "status $?") 2>&1 | %diagnostics --check-prefix=STATUS %s
// STATUS: failures.c:[[@LINE-3]]: error: rank {{1|2}} has exited with status 5 after this directive, while others go on
// STATUS: status 5
  if (which == 2 && rank > 0) exit(5);

// RUN: not %mpirun 3 %t 3 2>&1 | %diagnostics --check-prefix=GONE %s
// GONE: failures.c:[[@LINE+2]]: error: rank {{0|2}} waits here for rank 1, which has exited
  if (which == 3 && rank == 1) exit(0);
#pragma xmp barrier

// RUN: not %mpirun 3 %t 6 2>&1 | %diagnostics --check-prefix=SUBSET %s
// SUBSET: failures.c:[[@LINE+2]]: error: rank 0 waits here for rank 1, which has exited
  if (which == 6 && rank == 1) exit(0);
#pragma xmp reduction (max:argc) on p[0:which == 6 ? 2 : 1]
  if (which == 6) return 0;

// RUN: not %mpirun 2 %t 7 2>&1 | %diagnostics --check-prefix=HALO %s
// HALO: failures.c:[[@LINE+3]]: error: rank 0 waits here for rank 1, which has exited
  if (which == 7 && rank == 1) exit(0);
  if (which == 7) {
#pragma xmp reflect (a)
    return 0;
  }

// An exit handler's directive is not taken for the one that the others are in, but is for itself.
// RUN: not %mpirun 3 %t -1 2>&1 | %diagnostics --check-prefix=HANDLER %s
// RUN: not %mpirun 3 %t -2 2>&1 | %diagnostics --check-prefix=HANDLER %s
// RUN: not %mpirun 2 %t -4 2>&1 | %diagnostics --check-prefix=HANDLER %s
// RUN: %mpirun 3 %t -3 2>&1 | count 0
// HANDLER: failures.c:{{[0-9]+}}: error: rank {{.*(which is exiting|as it exits)}}
  if (which < 0 && rank == 1) atexit(which == -4 ? refresh : summarise), exit(0);
  if (which == -4) {
#pragma xmp reflect (a)
    fprintf(stderr, "error: %g came\n", a[rank + 50]);
  }
  if (which == -1) {
#pragma xmp bcast (one) from p[1]
    fprintf(stderr, "error: %g came\n", one[0]);
  } else if (which == -2) {
#pragma xmp barrier
  }
  if (which < 0) return summarise(), 0;

// Each rank's other thread exits, at its own time, while the main ones communicate.
// RUN: %mpirun 2 %t 8 2>&1 | count 0
  pthread_t thread;
  if (which == 8) pthread_create(&thread, NULL, leave, NULL);
  while (which == 8) {
#pragma xmp reflect (a)
#pragma xmp gmove
    a[0:10] = a[90:10];
#pragma xmp barrier
  }

// The process ends with the program's last thread.
// RUN: XMP_DEVICES=opencl XMP_CPU_WORKERS=2 %mpirun 2 %t 9 2>&1 | grep outlived | count 2
// RUN: XMP_DEVICES=none XMP_CPU_WORKERS=2 %mpirun 2 %t 10 2>&1 | count 0
  if (which == 9) pthread_create(&thread, NULL, outlive, (void *)pthread_self());
  if (which >= 9) pthread_exit(NULL);

// RUN: not %mpirun 2 %t 4 2>&1 | %diagnostics --check-prefix=MEMORY %s
// MEMORY: failures.c:[[@LINE+1]]: error: rank {{0|1}} is out of memory, in or after this directive
#pragma xmp barrier
#pragma xmp device loop cost(i)
  for (long i = 0; i < (which == 4 ? 1L << 56 : 1); i++) one[i] = 0;

// A rank may go on long after the others have ended.
// RUN: %mpirun 2 %t 5 2>&1 | count 0
  for (const double start = xmp_wtime(); which == 5 && rank == 1 && xmp_wtime() < start + 4;) MPI_Iprobe(0, 0, MPI_COMM_WORLD, &argc, MPI_STATUS_IGNORE);
  return 0;
}
