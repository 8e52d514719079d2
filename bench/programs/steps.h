/* Given to the compiler with -include, this makes a program take STEPS from the environment, so that one binary serves
   for runs of any length. */
#include <stdio.h>
#include <stdlib.h>

static int steps_to_run;
#define STEPS steps_to_run

__attribute__((constructor)) static void read_steps_to_run(void) {
  const char *text = getenv("STEPS");
  if (text == NULL) {
    fputs("error: set STEPS to the number of steps to run\n", stderr);
    exit(2);
  }
  steps_to_run = atoi(text);
}
