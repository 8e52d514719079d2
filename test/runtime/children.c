// Without mpirun, a program has no children but its own.
// RUN: xmpcc --no-cuda %s -o %t
// RUN: XMP_DEVICES=none timeout 60 %t | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  int children = 0, sum = 0;
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < 10; i++) sum += i;
  if (fork() == 0) exit(0);
  while (wait(NULL) > 0) children++;
  // CHECK: 45 1
  printf("%d %d\n", sum, children);
  return 0;
}
