/* Code that xmpcc never sees. Each function copies an array to another in its own way. */
#define _GNU_SOURCE
#include <aio.h>
#include <fcntl.h>
#include <hdf5.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "foreign.h"

static char path[4096];
static int peer;

static void by_elements(long *to, const long *from, int n) {
  for (int i = n - 1; i >= 0; i--) to[i] = from[i];
}

static void by_stdio(long *to, const long *from, int n) {
  FILE *file = fopen(path, "w+");
  if (fwrite(from, sizeof *from, n, file) != (size_t)n) abort();
  rewind(file);
  if (fread(to, sizeof *to, n, file) != (size_t)n) abort();
  fclose(file);
}

static void by_system_calls(long *to, const long *from, int n) {
  const int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
  const struct iovec halves[] = {{to, n / 2 * sizeof *to}, {to + n / 2, (n - n / 2) * sizeof *to}};
  if (write(file, from, n * sizeof *from) != n * 8L || preadv(file, halves, 2, 0) != n * 8L) abort();
  close(file);
}

static void by_datagrams(long *to, const long *from, int n) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  for (int at = 0; at < n; at += 5000) {
    struct iovec part = {(long *)from + at, (n - at < 5000 ? n - at : 5000) * 8L};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    if (sendmmsg(ends[0], &message, 1, 0) != 1) abort();
    part.iov_base = to + at;
    if (recvmmsg(ends[1], &message, 1, 0, NULL) != 1) abort();
  }
  close(ends[0]), close(ends[1]);
}

static void by_aio(long *to, const long *from, int n) {
  struct aiocb block = {.aio_fildes = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600), .aio_nbytes = n * 8L};
  const struct aiocb *list[] = {&block};
  for (int reads = 0; reads < 2; reads++) {
    block.aio_buf = reads ? to : (long *)from;
    reads ? aio_read(&block) : aio_write(&block);
    aio_suspend(list, 1, NULL);
    if (aio_return(&block) != n * 8L) abort();
  }
  close(block.aio_fildes);
}

static void by_hdf5(long *to, const long *from, int n) {
  const hsize_t size = n;
  const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(1, &size, NULL);
  const hid_t set = H5Dcreate2(file, "a", H5T_NATIVE_LONG, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  if (H5Dwrite(set, H5T_NATIVE_LONG, H5S_ALL, H5S_ALL, H5P_DEFAULT, from) < 0) abort();
  if (H5Dread(set, H5T_NATIVE_LONG, H5S_ALL, H5S_ALL, H5P_DEFAULT, to) < 0) abort();
  H5Dclose(set), H5Sclose(space), H5Fclose(file);
}

static void by_mpi_io(long *to, const long *from, int n) {
  MPI_File file;
  MPI_Request request;
  MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 0, from, n, MPI_LONG, MPI_STATUS_IGNORE);
  MPI_File_iread_at(file, 0, to, n, MPI_LONG, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void by_requests(long *to, const long *from, int n) {
  MPI_Request requests[2];
  MPI_Irecv(to, n, MPI_LONG, peer, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(from, n, MPI_LONG, peer, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void by_persistent_requests(long *to, const long *from, int n) {
  MPI_Request requests[2];
  MPI_Recv_init(to, n, MPI_LONG, peer, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Send_init(from, n, MPI_LONG, peer, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
}

static void by_window(long *to, const long *from, int n) {
  MPI_Win window;
  MPI_Win_create(to, n * sizeof *to, sizeof *to, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Put(from, n, MPI_LONG, peer, 0, n, MPI_LONG, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

static void by_collective(long *to, const long *from, int n) {
  MPI_Allreduce(from, to, n, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
}

static void by_child(long *to, const long *from, int n) {
  const int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (fork() == 0) _exit(write(file, from, n * 8L) < 0);
  wait(NULL);
  if (pread(file, to, n * 8L, 0) != n * 8L) abort();
  close(file);
}

static struct job { long *to; const long *from; int n; } jobs[4];

static void *work(void *given) {
  const struct job *job = given;
  by_elements(job->to, job->from, job->n);
  return NULL;
}

static void by_threads(long *to, const long *from, int n) {
  pthread_t threads[4];
  for (int each = 0; each < 4; each++) {
    const int first = n * each / 4;
    jobs[each] = (struct job){to + first, from + first, n * (each + 1) / 4 - first};
    pthread_create(&threads[each], NULL, work, &jobs[each]);
  }
  for (int each = 0; each < 4; each++) pthread_join(threads[each], NULL);
}

static void handle(int number) { (void)number, work(jobs); }

static void by_handler(long *to, const long *from, int n) {
  struct sigaction action = {.sa_handler = handle};
  sigfillset(&action.sa_mask);
  sigaction(SIGUSR1, &action, NULL);
  jobs[0] = (struct job){to, from, n};
  raise(SIGUSR1);
}

static void by_openmp(long *to, const long *from, int n) {
#pragma omp parallel for schedule(static, 100) num_threads(3)
  for (int i = 0; i < n; i++) to[i] = from[i];
}

static sem_t ticked;
static void tick(union sigval value) { work(value.sival_ptr), sem_post(&ticked); }

void by_timer(long *to, const long *from, int n) {
  struct sigevent event = {.sigev_value.sival_ptr = jobs, .sigev_notify = SIGEV_THREAD, .sigev_notify_function = tick};
  timer_t timer;
  jobs[0] = (struct job){to, from, n};
  sem_init(&ticked, 0, 0);
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL);
  sem_wait(&ticked);
  timer_delete(timer);
}

const char *file_for(const char *stem) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  peer = ranks - 1 - rank;
  snprintf(path, sizeof path, "%s.%d", stem, rank);
  return path;
}

/* A process that has had a thread or a handler is treated differently, so those come last, before a second round. */
#define WAY(name) {#name, by_##name}
const struct way ways[] = {WAY(elements), WAY(stdio), WAY(system_calls), WAY(datagrams), WAY(hdf5), WAY(requests),
                           WAY(persistent_requests), WAY(window), WAY(collective), WAY(child), WAY(mpi_io), WAY(aio),
                           WAY(handler), WAY(threads), WAY(openmp), {NULL, NULL}};

long peek(const long *element) { return *element; }
