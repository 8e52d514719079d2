/* An image filtered again and again with 7 by 7 weights, which are neither separable nor symmetric. */
#include <stdio.h>
#include "stopwatch.h"

#ifndef N
#define N 75
#endif
#ifndef STEPS
#define STEPS 3
#endif
#define RADIUS 3
#define WIDTH (2 * RADIUS + 1)

float image[N][N], filtered[N][N], weight[WIDTH][WIDTH];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: image, filtered
#pragma xmp shadow [RADIUS][0] :: image, filtered

static void filter(float to[N][N], float from[N][N]) {
#pragma xmp align [i][*] with t[i], shadow [RADIUS][0] :: to, from
#pragma xmp reflect (from)
#pragma xmp device loop on t[i]
  for (int i = RADIUS; i < N - RADIUS; i++)
    for (int j = RADIUS; j < N - RADIUS; j++) {
      float sum = 0.0f;
      for (int y = -RADIUS; y <= RADIUS; y++)
        for (int x = -RADIUS; x <= RADIUS; x++)
          sum += weight[y + RADIUS][x + RADIUS] * from[i + y][j + x];
      to[i][j] = sum;
    }
}

int main(void) {
  float total = 0.0f;
  for (int y = 0; y < WIDTH; y++)
    for (int x = 0; x < WIDTH; x++)
      total += weight[y][x] = 1 + (3 * y + x * x + x * y) % 11;
  for (int y = 0; y < WIDTH; y++)
    for (int x = 0; x < WIDTH; x++)
      weight[y][x] /= total;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      image[i][j] = filtered[i][j] = (i / 5 * 31 + j / 7 * 17) % 23;

  double start = stopwatch();
  for (int step = 0; step < STEPS; step++)
    if (step % 2 == 0)
      filter(filtered, image);
    else
      filter(image, filtered);
  double seconds = stopwatch() - start;

  double checksum = 0.0;
#pragma xmp loop on t[i] reduction(+:checksum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      checksum += (double)image[i][j] * filtered[i][j] * (1 + (i + 2 * j) % 9);
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("checksum %.5e\n", checksum);
  }
  return 0;
}
