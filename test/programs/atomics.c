/* Atomic updates of every operator and width, of members, through pointers, and into shadows. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 5000
#define BINS 1300
#define CELLS 24

struct atom {
  float position;
  int neighbours;
  double force;
};

static int counts[BINS], latest[BINS];
static unsigned long bits[BINS];
static unsigned masks[BINS], products[BINS];
static double most[BINS];
static float least[BINS];
static struct atom atoms[BINS];
static long grid[CELLS];

#pragma xmp nodes p[*]
#pragma xmp template t[CELLS]
#pragma xmp distribute t[block] onto p
#pragma xmp align grid[i] with t[i]
#pragma xmp shadow grid[1]

static int bin_of(int i) { return i * 7919 % 3001 % BINS; }

static void pull(struct atom *other, double force) {
#pragma xmp device atomic
  other->force -= force;
#pragma xmp device atomic
  ++other->neighbours;
}

static long deposit(void) {
  long sum = 0;
#pragma xmp device loop on t[i]
  for (int i = 0; i < CELLS; i++)
    for (int k = 0; k < 50; k++) {
#pragma xmp device atomic
      grid[(i + k % 3 - 1 + CELLS) % CELLS] += i * k;
    }
#pragma xmp reduce_shadow (grid) width(/periodic/1)
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < CELLS; i++) sum += grid[i] * (i + 1);
  return sum;
}

int main(void) {
  long *heap = calloc(BINS, sizeof *heap), odd = 0;
#pragma xmp device loop
  for (int b = 0; b < BINS; b++) {
    masks[b] = ~0U, products[b] = 1, most[b] = -9, least[b] = 9;
    atoms[b].position = 0.5F * (float)b;
  }
#pragma xmp device replicate (heap[0:BINS])
  for (int round = 0; round < 3; round++) {
#pragma xmp device loop
    for (int i = 0; i < N; i++) {
      const int b = bin_of(i + round);
#pragma xmp device atomic
      counts[b]--;
#pragma xmp device atomic
      bits[b] ^= 1UL << i % 61;
#pragma xmp device atomic
      masks[b] = masks[b] & ~(1U << i % 31);
#pragma xmp device atomic
      products[b] = (2U * i + 1) * products[b];
#pragma xmp device atomic
      most[b] = fmax(most[b], i % 97 - 100.0 * round);
#pragma xmp device atomic
      least[b] = fminf((float)(i % 89), least[b]);
#pragma xmp device atomic
      latest[b] = latest[b] < i % 999 ? i % 999 : latest[b];
      pull(&atoms[b], atoms[b].position + (float)round);
      if (i % 2)
#pragma xmp device atomic
        odd += i;
    }
#pragma xmp device loop schedule(dynamic, 100)
    for (int i = 0; i < N; i++)
#pragma xmp device atomic
      heap[(int)atoms[bin_of(i)].position] += i;
#pragma xmp device loop
    for (int b = 0; b < BINS; b++) counts[b] *= 2;
  }

  unsigned long sum = (unsigned long)(odd + deposit());
  for (int b = 0; b < BINS; b++) {
    const long reals = (long)(2 * (most[b] + least[b] + atoms[b].force + atoms[b].position));
    sum = sum * 31 + bits[b] + masks[b] + products[b] + (unsigned long)(counts[b] + latest[b] + reals + atoms[b].neighbours + heap[b]);
  }
#pragma xmp task on p[0]
  printf("%lu\n", sum);
  free(heap);
  return 0;
}
