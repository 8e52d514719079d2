/* Says when its loops are under way, and which process each rank is. Then it goes on for ever. */
#include <stdio.h>
#include <unistd.h>

#define N 1000
unsigned state[N];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align state[i] with t[i]

int main(void) {
  for (long step = 0;; step++) {
    unsigned sum = 0;
#pragma xmp device loop on t[i] reduction(+:sum)
    for (int i = 0; i < N; i++) {
      for (int k = 0; k < 10000; k++) state[i] = state[i] * state[i] + k;
      sum += state[i];
    }
    if (step != 3) continue;
    char host[64];
    gethostname(host, sizeof host);
    printf("%s %d %u\n", host, (int)getpid(), sum);
    fflush(stdout);
  }
}
