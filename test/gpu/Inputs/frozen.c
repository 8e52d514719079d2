/* While the program sets `frozen`, nothing that a GPU has been given ever ends. */
#define _GNU_SOURCE
#include <dlfcn.h>

_Atomic int frozen;

int cudaEventQuery(void *event) {
  enum { NOT_READY = 600 };
  return frozen ? NOT_READY : ((int (*)(void *))dlsym(RTLD_NEXT, "cudaEventQuery"))(event);
}
