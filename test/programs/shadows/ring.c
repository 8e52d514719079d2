#include "field.h"

long ring[N], turned[N];

void exchange(void) {
#pragma xmp reflect (ring) width(/periodic/1)
}
