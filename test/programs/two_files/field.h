/* Two files share the arrays and directives of this header. */
#pragma once
#define N 150
extern double field[N];
extern double gain;

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align field[i] with t[i]
#pragma xmp shadow field[1]

static inline double slope(int i) { return gain * (field[i + 1] - field[i - 1]); }
void fill(void);
