/* One experiment with the balancer, named by the first argument. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xmp.h>

#define N 1000
unsigned results[N];

static void churn(int rounds) {
#pragma xmp device loop
  for (int i = 0; i < N; i++)
    for (int k = 0; k < rounds; k++) results[i] = results[i] * results[i] + k;
}

int main(int count, char **words) {
  const char *experiment = words[count - 1];
  if (strcmp(experiment, "once") == 0) {
    churn(2000000);
    printf("%f %f %f\n", xmp_device_ratio(), xmp_cpu_time(), xmp_gpu_time());
  } else if (strcmp(experiment, "tiny") == 0) {
    unsigned sum = 0;
    for (int call = 0; call < 20000; call++) {
#pragma xmp device loop reduction(+:sum)
      for (int i = 0; i < 64; i++) sum += results[i] + i;
    }
  } else if (strcmp(experiment, "weights") == 0) {
#pragma xmp device reset_weight (0.75)
    churn(1);
    printf("%.2f\n", xmp_device_ratio());
#pragma xmp device loop ratio(0.75) cost(i < 500 ? 1 : 3)
    for (int i = 0; i < N; i++) results[i]++;
    printf("%.2f\n", xmp_device_ratio());
  } else {
    churn(1000);
    const clock_t before = clock();
    sleep(1);
    printf("%f\n", (double)(clock() - before) / CLOCKS_PER_SEC);
  }
  return 0;
}
