// Mistakes that only the run can see end it with the directive's line.
// RUN: xmpcc -w %s -o %t
// RUN: for mistake in 0 1 2 3 4 5 6 8 9 10 11; do not %mpirun 2 %t $mistake || exit; done 2>&1 | FileCheck %s
// RUN: XMP_NODE_SIZE0=2 %mpirun 2 %t 7 2>&1 | FileCheck --check-prefix=FINE %s
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

double a[8], *later;
#pragma xmp nodes p[2], open[*][*]
#pragma xmp template t[8], u[:]
#pragma xmp distribute [block] onto p :: t, u
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]
#pragma xmp align later[i] with u[i]

static void without_shadow(double *x) {
// CHECK: misuse.c:[[@LINE+1]]: error: 'x' points to 'a', which has another alignment, distribution or shadow
#pragma xmp align x[i] with t[i]
}

static int size, fixed = 8;
static double waiting[8], ready[8];
#pragma xmp template early[fixed]
#pragma xmp distribute early[block] onto p
#pragma xmp align ready[i] with early[i]
#pragma xmp template late[size]
#pragma xmp distribute late[block] onto p
#pragma xmp align waiting[i] with late[i]

static void use_waiting(void) { waiting[0] = 1; }

__attribute__((constructor)) static void too_early(int argc, char **argv) {
  size = 8;
#pragma xmp loop on early[i]
  for (int i = 0; i < 8; i++) ready[i] = i;
  if (atoi(argv[1]) == 10) use_waiting();
  if (atoi(argv[1]) == 11) {
#pragma xmp barrier on late[0]
  }
}

int main(int argc, char **argv) {
  const int mistake = atoi(argv[1]);
  double plain[8];
  int columns;
  if (mistake == 0) without_shadow(a);
  if (mistake == 1) {
// CHECK: misuse.c:[[@LINE+1]]: error: the template is used before a 'template_fix'
#pragma xmp barrier on u
  }
  for (int size = 4; size < (mistake == 2 ? 6 : 5); size++) {
// CHECK: misuse.c:[[@LINE+1]]: error: this template is already fixed, and cannot change
#pragma xmp template_fix u[size]
  }
  if (mistake == 3) {
// CHECK: misuse.c:[[@LINE+1]]: error: 'later' does not point to a distributed array
#pragma xmp gmove
    plain[0] = later[0];
  }
// CHECK: misuse.c:[[@LINE+1]]: error: sections of 3 and of 4 elements cannot be paired
  plain[0:3] = plain[0:mistake == 4 ? 4 : 3];
#pragma xmp task on p[0]
  if (mistake == 5) {
// CHECK: misuse.c:[[@LINE+1]]: error: {{.*}} 'gmove in' can read those
#pragma xmp gmove
    plain[0] = a[7];
  } else if (mistake == 6) {
// CHECK: misuse.c:[[@LINE+1]]: error: this array's shadows involve a node that is outside the enclosing task
#pragma xmp reflect (a)
  }
// CHECK: misuse.c:[[@LINE+1]]: error: the subscript 2:7:1 is outside its dimension of 8
#pragma xmp bcast (plain[2:mistake == 8 ? 7 : 6])
// CHECK: misuse.c:[[@LINE+1]]: error: the subscript 0:9:1 is outside its dimension of 8
#pragma xmp loop on t[i] reduction(max:plain[0:mistake == 9 ? 9 : 8])
  for (int i = 0; i < 8; i++) plain[i] = plain[i] > i ? plain[i] : i;
// CHECK: misuse.c:31: error: a constructor runs this code, but the directives of 'waiting' wait for the file's constructors
// CHECK: misuse.c:39: error: a constructor runs this directive, but its nodes or its template wait
// FINE-DAG: all {{.*}} 8 {{.*}}misuse.c:[[@LINE+1]]
#pragma xmp loop on t[i] profile
  for (int i = 0; i < 8; i++) a[i] = 0;
// FINE-DAG: 2 columns
  xmp_nodes_size(xmp_desc_of(open), 1, &columns);
  printf("%d columns\n", columns);
  return 0;
}
