/* self-checking: puts and gets whose strides do not divide the rows, of arrays that a device has just written. */
#include <stdio.h>
#include <xmp.h>

long inbox[13][7]:[*];
static long grid[64][48];

static void fill(long base) {
#pragma xmp device loop
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 48; j++) grid[i][j] = base + 100 * i + j;
}

int main(void) {
  const int next = (xmpc_this_image() + 1) % xmp_num_images();
  int wrong = 0;
  for (int step = 1; step <= 5; step += 4) {
    fill(step);
    inbox[:][:]:[next] = grid[0:13:step][1:7:7];
    xmp_sync_all(NULL);
    for (int i = 0; i < 13; i++)
      for (int j = 0; j < 7; j++) wrong += inbox[i][j] != step + 100 * step * i + 1 + 7 * j;

    fill(0);
    grid[2:13:4][3:7:7] = inbox[:][:]:[next];
#pragma xmp device loop reduction(+:wrong)
    for (int i = 0; i < 64; i++)
      for (int j = 0; j < 48; j++) {
        const int isTaken = i % 4 == 2 && i < 54 && j % 7 == 3;
        wrong += grid[i][j] != (isTaken ? step + 100 * step * (i / 4) + 1 + 7 * (j / 7) : 100 * i + j);
      }
    xmp_sync_all(NULL);
  }
  if (wrong == 0 && xmpc_this_image() == 0) puts("ok");
  return wrong != 0;
}
