/* Two ranks do each piece of work with XcalableMP and with MPI alone, in turns. Each round prints a line with the
   seconds of one call of each. The arguments are the number of rounds, and a file to write. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xmp.h>

enum { MOST = 8 << 20, N = 2048, PART = N / 2, TILE = 32 };

char target[MOST]:[*];
static char source[MOST], created[MOST], *allocated;
static double a[N][N], b[N][N];
#pragma xmp nodes p[2]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: a, b

static int rank, rounds, bytes;
static MPI_Win window;
static double (*own_a)[N], (*own_b)[N], (*sent)[PART], (*received)[PART];
static xmp_file_t *our_file;
static MPI_File their_file;

static void our_put(void) {
  if (rank == 0) target[0:bytes]:[1] = source[0:bytes];
}

static void their_put(void) {
  if (rank != 0) return;
  MPI_Put(source, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, window);
  MPI_Win_flush(1, window);
}

static void our_transpose(void) { xmp_transpose(b[:][:], a[:][:], 0); }

static void their_transpose(void) {
  for (int top = 0; top < PART; top += TILE)
    for (int left = 0; left < N; left += TILE)
      for (int j = left; j < left + TILE; j++)
        for (int i = top; i < top + TILE; i++) sent[j][i] = own_a[i][j];
  MPI_Alltoall(sent, PART * PART, MPI_DOUBLE, received, PART * PART, MPI_DOUBLE, MPI_COMM_WORLD);
  for (int j = 0; j < N; j++) memcpy(&own_b[j % PART][j / PART * PART], received[j], sizeof *received);
}

static void our_write(void) { xmp_fseek(our_file, 0, SEEK_SET), xmp_fwrite_darray_all(our_file, xmp_desc_of(a), NULL); }
static void our_read(void) { xmp_fseek(our_file, 0, SEEK_SET), xmp_fread_darray_all(our_file, xmp_desc_of(b), NULL); }

static void their_write(void) {
  MPI_File_write_at(their_file, rank * PART * sizeof *own_a, own_a, PART * N, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void their_read(void) {
  MPI_File_read_at(their_file, rank * PART * sizeof *own_b, own_b, PART * N, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
}

static double timed(void (*run)(void), int calls) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int call = 0; call < calls; call++) run();
  MPI_Barrier(MPI_COMM_WORLD);
  return (MPI_Wtime() - start) / calls;
}

static void race(const char *name, void (*ours)(void), void (*theirs)(void), int calls) {
  for (int round = -1; round < rounds; round++) {
    const double first = timed(ours, calls), second = timed(theirs, calls);
    if (rank == 0 && round >= 0) printf("%s %d %g %g\n", name, bytes, first, second);
  }
}

static void require_same(const char *name, const void *ours, const void *theirs, size_t size) {
  if (memcmp(ours, theirs, size) == 0) return;
  fprintf(stderr, "%s gives another result than by hand\n", name);
  exit(1);
}

static void race_puts(const char *name, const char *theirs) {
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  for (bytes = 8; bytes <= MOST; bytes *= 16) race(name, our_put, their_put, 4 + 4000000 / (bytes + 1000));
  if (rank == 1) require_same(name, target, theirs, MOST);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

/* In huge pages, as the runtime's arrays are. */
static void *share(void) {
  void *memory = aligned_alloc(2 << 20, PART * N * sizeof(double));
  madvise(memory, PART * N * sizeof(double), MADV_HUGEPAGE);
  return memory;
}

int main(int argc, char **argv) {
  rank = xmpc_node_num(), rounds = atoi(argv[1]);
  for (int at = 0; at < MOST; at++) source[at] = (char)(at % 101);
  MPI_Win_create(created, MOST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  race_puts("created", created);
  MPI_Win_allocate(MOST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &allocated, &window);
  race_puts("allocated", allocated);

  own_a = share(), own_b = share(), sent = share(), received = share();
  bytes = sizeof a;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = own_a[i % PART][j] = i * 31 + j;
  race("transpose", our_transpose, their_transpose, 2);
  require_same("transpose", b, own_b, PART * sizeof *own_b);

  our_file = xmp_fopen_all(argv[argc - 1], "w+");
  MPI_File_open(MPI_COMM_WORLD, argv[argc - 1], MPI_MODE_RDWR, MPI_INFO_NULL, &their_file);
  race("write", our_write, their_write, 2);
  our_write();
  race("read", our_read, their_read, 2);
  require_same("read", b, own_a, PART * sizeof *own_b);
  return xmp_fclose_all(our_file) + MPI_File_close(&their_file);
}
