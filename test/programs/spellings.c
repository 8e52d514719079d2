/* Directives from _Pragma, references and loops inside macros, and the older spellings of device directives. */
#include <assert.h>
#include <stdio.h>
#include <tgmath.h>

#define N 23
#define STRING(words) #words
#define XMP(words) _Pragma(STRING(xmp words))
#define EACH(i, from, to) for (int i = from; i < (to); i++)
#define ON_OWNER(i, n) XMP(loop on c[i]) EACH(i, 0, n)
#define CELL(name, i) name##_cells[order[i]]
#define LARGER(x, y) ({ __typeof__(x) first = (x), second = (y); first > second ? first : second; })
#define COUNT(array) (int)(sizeof array / sizeof array[0])
#define SHOW(...) printf(#__VA_ARGS__ " is %.1f\n", ##__VA_ARGS__)

struct cell { double value[2]; };
struct cell old_cells[N];
int order[N];
double b[N];

XMP(nodes p[*])
XMP(template c[N]) XMP(template t[N])
_Pragma("xmp distribute c[cyclic(2)] onto p")
#pragma xmp distribute t[block] onto p
#pragma xmp align [i] with c[i] :: old_cells, order
#pragma xmp align b[i] with t[i]

int main(void) {
  double sum = 0, most = 0;
  ON_OWNER(i, COUNT(order)) {
    order[i] = i;
    CELL(old, i).value[1] = sqrt(order[i] * 4.0);
    assert(CELL(old, i).value[1] >= 0);
  }
#define WIDTH 2
#pragma xmp loop on c[i + WIDTH] reduction(+:sum) reduction(max:most)
#undef WIDTH
#define WIDTH 5
  EACH(i, 0, N - 2) {
    sum += CELL(old, i + 2).value[1] * WIDTH;
    most = LARGER(old_cells[i + 2].value[1], most);
  }
#pragma xmp acc replicate (b)
  {
#pragma xmp loop on t[i] acc
    EACH(i, 0, N) b[i] = i * most;
#pragma xmp acc replicate_sync out (b)
  }
#pragma xmp device loop (i) on t[i] threads map_threads(i:32) reduction(+:sum)
  EACH(i, 0, N) sum += b[i];
  XMP(task on p[0]) SHOW(sum + most);
  return 0;
}
