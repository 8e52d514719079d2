/* A book of European options, priced by the Black-Scholes formula under a series of interest rates. */
#include <math.h>
#include <stdio.h>
#include "stopwatch.h"
#include "uniform.h"

#ifndef N
#define N 3001
#endif
#ifndef STEPS
#define STEPS 3
#endif

struct option {
  double spot, strike, years, volatility;
  int is_call;
};

struct option book[N];
double mean_price[N];

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with t[i] :: book, mean_price

static double normal_below(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }

static double price(const struct option *o, double rate) {
  double spread = o->volatility * sqrt(o->years);
  double d1 = (log(o->spot / o->strike) + rate * o->years) / spread + 0.5 * spread;
  double discounted = o->strike * exp(-rate * o->years);
  double call = o->spot * normal_below(d1) - discounted * normal_below(d1 - spread);
  return o->is_call ? call : call - o->spot + discounted;
}

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) {
    book[i].spot = 50 + 100 * uniform(5L * i);
    book[i].strike = 50 + 100 * uniform(5L * i + 1);
    book[i].years = 0.25 + 4 * uniform(5L * i + 2);
    book[i].volatility = 0.1 + 0.5 * uniform(5L * i + 3);
    book[i].is_call = uniform(5L * i + 4) < 0.5;
    mean_price[i] = 0.0;
  }

  double start = stopwatch();
  for (int step = 0; step < STEPS; step++) {
    double rate = 0.01 + 0.05 * step / STEPS;
#pragma xmp device loop on t[i]
    for (int i = 0; i < N; i++)
      mean_price[i] += price(&book[i], rate) / STEPS;
  }
  double seconds = stopwatch() - start;

  double checksum = 0.0;
#pragma xmp loop on t[i] reduction(+:checksum)
  for (int i = 0; i < N; i++)
    checksum += mean_price[i] * (1 + i % 9);
#pragma xmp task on p[0]
  {
    fprintf(stderr, "seconds: %.4f\n", seconds);
    printf("checksum %.9e\n", checksum);
  }
  return 0;
}
