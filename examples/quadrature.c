/* Adaptive Simpson quadrature of sin(1/x) from 1/N to 1. All the work grows from one call, and nearly all of
   it lies at the left end. */
#include <math.h>
#include <stdio.h>
#include "stopwatch.h"

#ifndef N
#define N 2000
#endif
#define TOLERANCE 1e-9 /* For each unit of width. */

#pragma xmp nodes p[*]

double area;

static double f(double x) { return sin(1 / x); }

static void integrate(double a, double b, double fa, double fm, double fb) {
  const double middle = (a + b) / 2, width = b - a;
  const double fl = f(a + width / 4), fr = f(b - width / 4);
  const double coarse = (fa + 4 * fm + fb) * width / 6;
  const double fine = (fa + 4 * fl + 2 * fm + 4 * fr + fb) * width / 12;
  if (fabs(fine - coarse) <= 15 * TOLERANCE * width) {
    area += fine + (fine - coarse) / 15;
    return;
  }
#pragma xmp device spawn
  integrate(a, middle, fa, fl, fm);
#pragma xmp device spawn
  integrate(middle, b, fm, fr, fb);
}

int main(void) {
  const double from = 1.0 / N, to = 1;
  double start = stopwatch();
#pragma xmp device loop reduction(+:area)
  for (int root = 0; root < 1; root++)
    integrate(from, to, f(from), f((from + to) / 2), f(to));

#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", stopwatch() - start);
    printf("area %.9f\n", area);
  }
  return 0;
}
