#include "other.h"
jmp_buf back;

void fill(int *array, int count, int first) {
#pragma xmp device loop
  for (int i = 0; i < count; i++) array[i] = first + i;
}

void fill_and_jump(int *array, int count, int first) {
#pragma xmp device replicate (array[0:count])
  {
    fill(array, count, first);
    longjmp(back, 1);
  }
}

FILE *open_text(char *start, size_t size) { return fmemopen(start, size, "r"); }
