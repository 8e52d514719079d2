/* Pseudo-random numbers that depend only on their position, so that every node count gives the same data. */

/* In [0, 1). */
static inline double uniform(unsigned long position) {
  unsigned long bits = (position + 1) * 0x9e3779b97f4a7c15UL;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93UL;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93UL;
  return (double)(long)(bits >> 11) / (double)(1L << 53);
}
