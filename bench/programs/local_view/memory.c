/* Runs one collective routine on arrays of 2^24 elements, and prints the most memory that it adds on any rank, over a
   rank's share of one array. The arguments are the routine's name, and a file to write. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <xmp.h>

#define N 4096
static long a[N][N], b[N][N], v[N * N], w[N * N], at[N * N];
#pragma xmp nodes p[*]
#pragma xmp template t[N], line[N * N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute line[cyclic(1000)] onto p
#pragma xmp align a[i][*] with t[i]
#pragma xmp align b[*][i] with t[i]
#pragma xmp align [i] with line[i] :: v, w, at

static double peak(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * usage.ru_maxrss;
}

int main(int argc, char **argv) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = b[j][i] = i + j;
#pragma xmp loop on line[i]
  for (int i = 0; i < N * N; i++) v[i] = w[i] = i % 3, at[i] = i % 1000;

  const double before = peak();
  if (!strcmp(argv[1], "transpose")) xmp_transpose(b[:][:], a[:][:], 0);
  if (!strcmp(argv[1], "gather")) xmp_gather(v[:], w[:], at[:]);
  if (!strcmp(argv[1], "pack")) xmp_pack(v[:], b[:][:]);
  if (!strcmp(argv[1], "sort")) xmp_sort_up(v[:], w[:]);
  if (!strcmp(argv[1], "write") && xmp_fwrite_darray_all(xmp_fopen_all(argv[argc - 1], "w"), xmp_desc_of(b), NULL) < 0) return 1;
  double shares = (peak() - before) * xmp_num_nodes() / sizeof a;
#pragma xmp reduction (max:shares)
#pragma xmp task on p[0]
  printf("%.1f\n", shares);
  return 0;
}
