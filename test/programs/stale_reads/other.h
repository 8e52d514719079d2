#include <setjmp.h>
#include <stdio.h>
#define COUNT 5000
extern jmp_buf back;
void fill(int *array, int count, int first), fill_and_jump(int *array, int count, int first);
FILE *open_text(char *start, size_t size);
