/* Each block of an image of bytes looks for its best match nearby in another. */
#include "shape.h"

static void compute(void) {
  const int n = SIZE(512), blocks = n / 16 - 2;
  unsigned char *one = malloc(n * n), *other = malloc(n * n);
  for (int i = 0; i < n * n; i++) one[i] = i * 2654435761u >> 13, other[i] = i * 40503u >> 7;
  double *best = numbers(blocks * blocks);
  for (int frame = 0; frame < 10; frame++) {
#pragma xmp device loop
    for (int block = 0; block < blocks * blocks; block++) {
      const int corner = (block / blocks + 1) * 16 * n + (block % blocks + 1) * 16;
      int least = 1 << 30;
      for (int down = -8; down <= 8; down++)
        for (int right = -8; right <= 8; right++) {
          int sum = 0;
          for (int y = 0; y < 16; y++)
            for (int x = 0; x < 16; x++) sum += abs(one[corner + y * n + x] - other[corner + (y + down) * n + x + right]);
          if (sum < least) least = sum;
        }
      best[block] += least;
    }
    one[16 * n + 16]++;
  }
}
