/* Clang analyses a program and gcc compiles it, so both must read it alike. Nor may its macros change the code that is
   generated among its own. ranks: 1 3 */
#include <stdatomic.h>
#include <stdio.h>

#if __GNUC__ >= 5 && !defined __clang__
typedef double real;
#else
typedef float real;
#endif

/* No predefined macro tells these apart. */
#if __has_builtin(__builtin_shuffle) /* Only gcc has it, and
                                        only Clang has the next. */
typedef long whole;
#elif __has_builtin(__builtin_assume)
typedef short whole;
#endif
#if __has_attribute(overloadable) \
    || __has_attribute(ext_vector_type)
#define SCALE 2
#else
#define SCALE 3
#endif

/* Directives of several lines, and a branch among a macro's arguments, must not mislead the comparison. */
#if defined NEVER \
    || defined NOR_THIS
#elif defined NEVER \
    && defined NOR_THIS
#endif
#define SUM(a, b) ((a) + (b))
static const int offset = SUM(1,
#ifdef SCALE
                              2);
#else
                              3);
#endif

#define N 40
#define last (N - 1)
#define first 0
#define count 8
#define lower(x) ((x) - 1)
#define extent 4
#define unused 0
#define data values
#define SHOW(value) printf(#value " = %d\n", value)
#ifdef last
#define float real
#endif

struct Run {
  int steps;   //< A comment that looks like a mistyped one of Doxygen's.
  double gain; /*< So does this. */
};

static real data[N][extent], fine[N];
static whole wide[N];
static atomic_int steps;
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align data[i][*] with t[i]
#pragma xmp shadow data[1][0]

int main(void) {
  const struct Run run = {3, 0.1};
  const float gain = run.gain;
  while (atomic_load(&steps) < run.steps) {
#pragma xmp device loop
    for (int i = first; i <= last; i++) {
      fine[i] += gain * i;
      wide[i] += 100000L * SCALE * i + __GNUC__ + offset;
    }
    atomic_fetch_add(&steps, 1);
  }
  double sum = unused;
#pragma xmp device loop on t[i]
  for (int i = first; i <= last; i++)
    for (int k = 0; k < extent; k++) data[i][k] = fine[i] * count + k;
#pragma xmp reflect (data)
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 1; i <= last; i++) sum += data[lower(i)][i % extent];
#pragma xmp task on p[0]
  {
    SHOW(last);
    printf("%.9f %ld %d\n", sum, (long)wide[last], atomic_load(&steps));
  }
  return 0;
}
