/* Prints the name of each task that StarPU is given. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

const char *starpu_task_get_name(void *task);

int starpu_task_submit(void *task) {
  fprintf(stderr, "task %s\n", starpu_task_get_name(task));
  return ((int (*)(void *))dlsym(RTLD_NEXT, "starpu_task_submit"))(task);
}
