/* Sums the numbers of its input, which waits while a device starts. */
#include <stdio.h>

#define N 20000
long numbers[N];

int main(void) {
  long sum = 0;
  for (int i = 0; i < N; i++)
    if (scanf("%ld", &numbers[i]) != 1) return 1;
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < N; i++) sum += numbers[i];
  printf("%ld\n", sum);
  return 0;
}
