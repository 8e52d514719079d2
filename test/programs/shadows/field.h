#define N 12
extern long ring[N], turned[N];
#pragma xmp nodes line[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto line
#pragma xmp align [i] with t[i] :: ring, turned
#pragma xmp shadow ring[1]
void exchange(void);
