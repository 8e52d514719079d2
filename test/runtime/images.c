// The errors of coarrays and of the array procedures, and images that have stopped.
// RUN: xmpcc --no-cuda %s -o %t
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmp.h>
int a[4]:[*], values[8], indices[8], wide[9];
#pragma xmp nodes p[*]
#pragma xmp template t[9]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: values, indices, wide

int main(int argc, char **argv) {
  const int which = atoi(argv[argc - 1]);
// RUN: not %mpirun 2 %t 1 2>&1 | %diagnostics --check-prefix=IMAGE %s
// IMAGE: images.c:[[@LINE+1]]: error: the cosubscript 2 of 'a' names none of the 2 images
  if (which == 1) a[0]:[2] = 1;
// A child of fork has the coarray as it was, and keeps its own writes.
// RUN: %mpirun 2 %t -1 2>&1 | grep -x 'child 5, parent 6 0' | count 2
  if (which == -1) {
    int status = 0;
    a[0] = 5;
    if (fork() == 0) usleep(20000), a[1] = 7, _exit(a[0]);
    a[0] = 6;
    wait(&status);
    printf("child %d, parent %d %d\n", WEXITSTATUS(status), a[0], a[1]);
    return 0;
  }
// RUN: not %mpirun 2 %t 2 2>&1 | %diagnostics --check-prefix=BOUNDS %s
// BOUNDS: images.c:[[@LINE+1]]: error: a subscript is outside the coarray 'a'
  if (which == 2) a[2 * which]:[1] = 1;
// RUN: not %mpirun 2 %t 3 2>&1 | %diagnostics --check-prefix=SHAPE %s
// SHAPE: images.c:[[@LINE+1]]: error: xmp_sort_up: 'wide' is [9], but should be [8]
  if (which == 3) xmp_sort_up(wide[:], values[:]);
#pragma xmp array on t[0:8]
  indices[:] = 9;
// RUN: not %mpirun 2 %t 4 2>&1 | %diagnostics --check-prefix=INDEX %s
// INDEX: images.c:[[@LINE+1]]: error: xmp_gather: 'indices' holds 9, but that dimension of 'wide' runs from 0 to 8
  if (which == 4) xmp_gather(values[:], wide[:], indices[:]);
// RUN: not %t 5 2>&1 | %diagnostics --check-prefix=NAME %s
// NAME: images.c:[[@LINE+1]]: error: xmp_pack: expected a distributed array
  if (which == 5) xmp_pack(a, a);

// RUN: not %mpirun 3 %t 6 2>&1 | %diagnostics --check-prefix=STOPPED %s
// STOPPED: images.c:[[@LINE+5]]: error: this waits for an image that has exited
  int status = 0, pair = 0;
  if (xmpc_this_image() == 1) return 0;
  xmp_sync_all(&status);
  xmp_sync_image(1, &pair);
  if (status == XMP_STAT_STOPPED_IMAGE && pair == status) xmp_sync_all(NULL);
  return 0;
}

// A program without coarrays runs where MPI can make no window.
// RUN: xmpcc --no-cuda %examples/jacobi.c -o %t.plain && XMP_DEVICES=none OMPI_MCA_osc=^rdma,sm,pt2pt,ucx %mpirun 2 %t.plain

// Coarrays work through MPI alone, where they cannot have pages of their own.
// RUN: xmpcc --no-cuda -mcmodel=medium %S/../spec/coarrays.c -o %t.far && XMP_DEVICES=none %mpirun 4 %t.far | grep ok
