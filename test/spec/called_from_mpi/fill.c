/* Its file-scope directives take effect at xmp_init. */
int kept[20];
#pragma xmp nodes p[*]
#pragma xmp template whole[20]
#pragma xmp distribute whole[cyclic] onto p
#pragma xmp align kept[i] with whole[i]

long fill(int total, int part[total]) {
  long sum = 0;
#pragma xmp template t[total]
#pragma xmp distribute t[block] onto p
#pragma xmp align part[i] with t[i]
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < total; i++) sum += part[i] = i;
#pragma xmp loop on whole[i] reduction(+:sum)
  for (int i = 0; i < 20; i++) sum += kept[i] = i;
  return sum;
}
