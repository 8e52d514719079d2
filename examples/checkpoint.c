/* Heat flow that can stop and go on: `checkpoint STEPS FILE` resumes from FILE if it exists, and saves to it.
   The file is the step's number and then the plain grid, so any number of ranks can read it, or none. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef _XCALABLEMP
#include <xmp.h>
#endif

#define N 96

double u[N][N], next[N][N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: u, next
#pragma xmp shadow u[1][0]

/* 1 on success, 0 if the file cannot be opened, and -1 if it is short or the disk is full. */
static int transfer(const char *name, const char *mode, long *step) {
#ifdef _XCALABLEMP
  xmp_file_t *file = xmp_fopen_all(name, mode);
  if (!file) return 0;
  const int is_whole = *mode == 'r' ? xmp_fread_all(file, step, sizeof *step, 1) == sizeof *step &&
                                          xmp_fread_darray_all(file, xmp_desc_of(u), NULL) >= 0
                                    : xmp_fwrite_all(file, step, sizeof *step, 1) >= 0 &&
                                          xmp_fwrite_darray_all(file, xmp_desc_of(u), NULL) >= 0 &&
                                          xmp_file_sync_all(file) == 0;
  return xmp_fclose_all(file) == 0 && is_whole ? 1 : -1;
#else
  FILE *file = fopen(name, mode);
  if (!file) return 0;
  const int is_whole = *mode == 'r' ? fread(step, sizeof *step, 1, file) && fread(u, sizeof u, 1, file)
                                    : fwrite(step, sizeof *step, 1, file) && fwrite(u, sizeof u, 1, file) &&
                                          fflush(file) == 0 && fsync(fileno(file)) == 0;
  return fclose(file) == 0 && is_whole ? 1 : -1;
#endif
}

static void give_up(const char *verb, const char *name) {
#pragma xmp task on p[0]
  fprintf(stderr, "cannot %s %s\n", verb, name);
  exit(1);
}

/* The last checkpoint stays whole until the new one is, so a kill or a full disk loses nothing. */
static void save(const char *name, long step) {
  char draft[4096];
  if (snprintf(draft, sizeof draft, "%s.new", name) >= (int)sizeof draft || transfer(draft, "w", &step) < 1)
    give_up("write", name);
  int has_failed = 0;
#pragma xmp task on p[0]
  has_failed = rename(draft, name) != 0;
#pragma xmp bcast (has_failed)
  if (has_failed) give_up("replace", name);
}

int main(int argc, char **argv) {
  const long steps = argc > 1 ? atol(argv[1]) : 20;
  long step = 0;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) u[i][j] = (i * 31 + j * 17) % 23;
  if (argc > 2 && transfer(argv[2], "r", &step) < 0) give_up("read", argv[2]);

  for (; step < steps; step++) {
#pragma xmp reflect (u)
#pragma xmp device loop on t[i]
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++) next[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
#pragma xmp device loop on t[i]
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++) u[i][j] = next[i][j];
  }
  if (argc > 2) save(argv[2], step);

  double checksum = 0;
#pragma xmp loop on t[i] reduction(+:checksum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) checksum += u[i][j] * (1 + (i + 2 * j) % 9);
#pragma xmp task on p[0]
  printf("step %ld checksum %.8e\n", step, checksum);
  return 0;
}
