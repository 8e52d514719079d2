/* Six sweeps over sixteen rows, each of which needs the row before it. */
#include <stdio.h>

#define N 8192
float even[17][N], odd[17][N];

int main(void) {
  float sum = 0;
#pragma xmp device loop
  for (int i = 1; i < 17; i++)
    for (int j = 0; j < N; j++) even[i][j] = odd[i][j] = i + j;
  for (int step = 0; step < 3; step++) {
#pragma xmp device loop
    for (int i = 1; i < 17; i++)
      for (int j = 0; j < N; j++) odd[i][j] = even[i - 1][j] - even[i][j];
#pragma xmp device loop
    for (int i = 1; i < 17; i++)
      for (int j = 0; j < N; j++) even[i][j] = odd[i - 1][j] - odd[i][j];
  }
#pragma xmp device loop reduction(+:sum)
  for (int i = 1; i < 17; i++) sum += even[i][0];
  printf("%f\n", sum);
  return 0;
}
