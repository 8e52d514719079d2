/* Odd ways for host code to read what a loop has just written. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "other.h"
#pragma xmp nodes p[*]

static int few[500], many[COUNT];
static char text[3 * 4096];
static long results[40], found;
static volatile sig_atomic_t signalled;
static atomic_int stage;
static int *watched;

struct packet { int values[COUNT]; };
static long total(struct packet given) {
  long sum = 0;
  const int *values = given.values;
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < COUNT; i++) sum += values[i];
  return sum;
}

static void coroutine(void) {
  for (int turn = 1; turn <= 2; turn++) results[found++] = total((struct packet){{turn}});
}

static void on_alarm(int number) { signalled = watched[400] + 0 * number; }

static void *wait_and_read(void *result) {
  while (stage != 1) sched_yield();
  *(long *)result = watched[400];
  stage = 2;
  return NULL;
}

static void without_threads(int *array, int count) {
  fill(array, count, 1);
  results[found++] = *(int *)((uintptr_t)array + 80);
  fill(array, count, 2);
  int(*rows)[array[4]] = NULL;
  results[found++] = sizeof *rows;
  if (!setjmp(back)) fill_and_jump(array, count, 3);
  results[found++] = array[400];
}

static void with_threads(int *array, int count) {
  pthread_t thread;
  watched = array, signalled = 0, stage = 0;
  signal(SIGALRM, on_alarm);
  fill(array, count, 4);
  ualarm(1000, 0);
  while (!signalled) usleep(1000);
  results[found++] = signalled;
  pthread_create(&thread, NULL, wait_and_read, &results[found++]);
  fill(array, count, 5);
  for (stage = 1; stage != 2;) {
  }
  pthread_join(thread, NULL);
}

int main(void) {
  static ucontext_t home, away;
  FILE *stream = open_text(text, sizeof text), *file = tmpfile();
  int value = ftruncate(fileno(file), sizeof many);
  int *mapped = mmap(NULL, sizeof many, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);

#pragma xmp device loop
  for (int i = 0; i < 3 * 4096; i++) text[i] = 'a' + i % 26;
  results[found++] = fgetc(stream);
  fill(mapped, COUNT, 6);
  if (pread(fileno(file), &value, sizeof value, 400) > 0) results[found++] = value;
  getcontext(&away);
  away.uc_stack.ss_sp = malloc(away.uc_stack.ss_size = 1 << 22);
  away.uc_link = &home;
  makecontext(&away, coroutine, 0);
  swapcontext(&home, &away);
  without_threads(few, 500);
  without_threads(many, COUNT);
  with_threads(few, 500);
  with_threads(many, COUNT);
#pragma xmp task on p[0]
  for (int each = 0; each < found; each++) printf("%ld\n", results[each]);
  return 0;
}
